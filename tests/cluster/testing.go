package cluster

import "testing"

// ForTest starts a cluster that ends with the test. A violation fails the test, and a failed test
// shows the end of each program's log.
func ForTest(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() || len(c.StandIn.Violations()) > 0 {
			for _, process := range c.Processes() {
				t.Logf("the end of the log of %s:\n%s", process.Name, process.LogTail())
			}
		}
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}
