// Package program runs a server, such as `berth serve`, for the length of a test.
package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// How long tests wait for something that must happen, and how often they look.
const (
	Patience     = 2 * time.Minute
	PollInterval = 50 * time.Millisecond
)

// Program is a running command whose output goes to a file.
type Program struct {
	t       testing.TB
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start runs the command. It and its children are killed when the test ends.
func Start(t testing.TB, cmd *exec.Cmd) *Program {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, cmd.Start())
	p := &Program{t: t, cmd: cmd, logPath: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Stop reports the exit code.
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.running() {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It fails only if all have just ended.
			<-p.exited
		}
		if t.Failed() {
			t.Logf("the output of %s:\n%s", cmd, p.output())
		}
	})
	return p
}

// Await waits until the output matches the pattern, and returns the pattern's first group.
func (p *Program) Await(pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(Patience); ; time.Sleep(PollInterval) {
		mayPrintMore := p.running() && time.Now().Before(deadline)
		if groups := wanted.FindStringSubmatch(p.output()); groups != nil {
			return groups[1]
		}
		require.True(p.t, mayPrintMore, "%s never printed %s", p.cmd, pattern)
	}
}

// PeakMemoryBytes is the most that the program has had resident.
func (p *Program) PeakMemoryBytes() uint64 {
	p.t.Helper()
	process, err := procfs.NewProc(p.cmd.Process.Pid)
	require.NoError(p.t, err)
	status, err := process.NewStatus()
	require.NoError(p.t, err)
	return status.VmHWM
}

// Signal sends a signal, such as SIGSTOP.
func (p *Program) Signal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Stop sends SIGTERM, and returns the exit code.
func (p *Program) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

func (p *Program) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *Program) output() string {
	output, err := os.ReadFile(p.logPath)
	require.NoError(p.t, err)
	return string(output)
}
