package standin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Card is one device of a node, in the form of RegisterAnnotation.
type Card struct {
	ID          string       `json:"id"`
	Index       int          `json:"index,omitempty"`
	Slots       int64        `json:"count"`
	MemoryMiB   int64        `json:"devmem"`
	Cores       int64        `json:"devcore"`
	Model       string       `json:"type"`
	NUMA        int          `json:"numa,omitempty"`
	Mode        string       `json:"mode,omitempty"`
	Healthy     bool         `json:"health,omitempty"`
	MIGProfiles []MIGProfile `json:"migProfiles,omitempty"`
}

// Cards reads a node's NVIDIA inventory. It is nil on a node without HAMi's plugin.
func Cards(node *corev1.Node) ([]Card, error) { return registeredCards(node, RegisterAnnotation) }

func findCard(cards []Card, id string) (Card, bool) {
	if i := slices.IndexFunc(cards, func(card Card) bool { return card.ID == id }); i >= 0 {
		return cards[i], true
	}
	return Card{}, false
}

func registeredCards(node *corev1.Node, register string) (cards []Card, err error) {
	text, present := node.Annotations[register]
	switch {
	case !present:
		return nil, nil
	case strings.HasPrefix(strings.TrimSpace(text), "["):
		err = json.Unmarshal([]byte(text), &cards)
	default:
		cards, err = parseCardList(text, register == volcanoRegister)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", register, err)
	}
	return cards, nil
}

// parseCardList reads id,slots,memory,cores,type,numa,health for each card. Volcano's form has no cores
// and no NUMA node.
func parseCardList(text string, volcanoForm bool) ([]Card, error) {
	cards := []Card{}
	for entry := range strings.SplitSeq(strings.TrimSuffix(text, ":"), ":") {
		fields := strings.Split(entry, ",")
		if volcanoForm && len(fields) >= 5 {
			fields = []string{fields[0], fields[1], fields[2], "100", fields[3], "0", fields[4]}
		}
		if len(fields) < 7 {
			return nil, fmt.Errorf("%q has too few fields", entry)
		}
		card := Card{ID: fields[0], Model: fields[4], Healthy: fields[6] == "true"}
		for i, amount := range []*int64{&card.Slots, &card.MemoryMiB, &card.Cores} {
			var err error
			if *amount, err = strconv.ParseInt(fields[i+1], 10, 32); err != nil {
				return nil, err
			}
		}
		cards = append(cards, card)
	}
	return cards, nil
}

// A pool is a vendor's cards that a node shows only as totals in its capacity.
type pool struct {
	idWord                   string
	cores, memory            corev1.ResourceName
	coresPerCard, mibPerUnit int64
}

func (p pool) cards(node *corev1.Node) (cards []Card, _ error) {
	const slots = 100
	cores, memory := node.Status.Capacity[p.cores], node.Status.Capacity[p.memory]
	for i := 0; int64(i)*p.coresPerCard < cores.Value(); i++ {
		cards = append(cards, Card{
			ID: fmt.Sprintf("%s-%s-%d", node.Name, p.idWord, i), Index: i, Slots: slots, Cores: p.coresPerCard,
			MemoryMiB: memory.Value() * p.mibPerUnit * p.coresPerCard / cores.Value(),
		})
	}
	return cards, nil
}
