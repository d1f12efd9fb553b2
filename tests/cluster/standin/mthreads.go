package standin

import (
	"cmp"
	"strconv"
	"strings"
)

var mthreadsPool = pool{
	idWord: "mthreads", cores: "mthreads.com/sgpu-core", memory: "mthreads.com/sgpu-memory",
	coresPerCard: 16, mibPerUnit: 512,
}

// checkMthreadsIndexes reads the one list of cards that the plugin gives to every container of a pod.
func checkMthreadsIndexes(c call) (map[string]string, *rejection) {
	if c.adopted {
		return nil, nil
	}
	rejected := c.requireAnnotation("mthreads.com/predicate-node", c.node.Name)
	for _, shares := range c.grant {
		var indexes []string
		for _, share := range shares {
			card, _ := findCard(c.cards, share.Card)
			indexes = append(indexes, strconv.Itoa(card.Index))
		}
		if indexes != nil {
			rejected = cmp.Or(rejected, c.requireAnnotation("mthreads.com/gpu-index", strings.Join(indexes, ",")))
		}
	}
	return nil, rejected
}
