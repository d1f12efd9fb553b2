package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// Generous, because a busy two-core machine is slow but not broken.
	startTimeout = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
	logTailLines = 30
)

// A probe returns nil once its subject is ready.
type probe func(context.Context) error

// Process is one program of the cluster. It keeps its ports, files and log across restarts.
type Process struct {
	Name string

	command []string
	env     []string
	logPath string
	ready   probe

	mu      sync.Mutex
	current *os.Process
	exited  chan struct{}
}

// The program inherits no variables, so it cannot find the user's own cluster.
func (c *Cluster) newProcess(name string, ready probe, command ...string) *Process {
	process := &Process{
		Name:    name,
		command: command,
		env:     []string{"HOME=" + c.dir},
		logPath: c.path(name + ".log"),
		ready:   ready,
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, process)
	return process
}

// Start runs the program, which must not be running, and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	if err := p.launch(); err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	err := await(ctx, func(ctx context.Context) error {
		if !p.Running() {
			return errExited
		}
		return p.ready(ctx)
	})
	if err != nil {
		return fmt.Errorf("%s did not become ready: %w\n%s", p.Name, err, p.LogTail())
	}
	return nil
}

func (p *Process) launch() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		return errors.New("it is already running")
	}
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = p.env, log, log
	// Its own group keeps Ctrl-C away from it. The death signal ends it even if we are killed.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The death signal follows the thread that forked, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err != nil {
			return
		}
		_ = cmd.Wait() // The log says why it ended.
		p.mu.Lock()
		defer p.mu.Unlock()
		p.current = nil
		close(exited)
	}()
	if err := <-started; err != nil {
		return err
	}
	p.current, p.exited = cmd.Process, exited
	return nil
}

// Running reports whether the program has been started and has not ended.
func (p *Process) Running() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current != nil
}

// CPUSeconds is the time that the program's current run has used.
func (p *Process) CPUSeconds() (float64, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return 0, fmt.Errorf("%s: %w", p.Name, errExited)
	}
	process, err := procfs.NewProc(p.current.Pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.CPUTime(), err
}

// Signal sends a signal, such as SIGSTOP to freeze the program, if it is running.
func (p *Process) Signal(signal os.Signal) { p.signal(signal) }

// The result is closed once the program has ended, and nil if it was not running.
func (p *Process) signal(signal os.Signal) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return nil
	}
	_ = p.current.Signal(signal) // It fails only if the program has just ended.
	return p.exited
}

// Kill ends the program as a crash would, and waits until it is gone.
func (p *Process) Kill() {
	if exited := p.signal(syscall.SIGKILL); exited != nil {
		<-exited
	}
}

// Terminate asks the program to shut down, and waits until it has.
func (p *Process) Terminate(ctx context.Context) error {
	exited := p.signal(syscall.SIGTERM)
	if exited == nil {
		return nil
	}
	select {
	case <-exited:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%s did not shut down: %w", p.Name, ctx.Err())
	}
}

// Restart kills the program and starts it again.
func (p *Process) Restart(ctx context.Context) error {
	p.Kill()
	return p.Start(ctx)
}

// Log returns the output of all the program's runs.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// LogTail returns the end of Log.
func (p *Process) LogTail() string {
	lines := strings.SplitAfter(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-logTailLines):], "")
}

var errExited = errors.New("it exited")

// await polls until the probe passes. On a timeout it also reports the probe's last complaint.
func await(ctx context.Context, ready probe) error {
	var complaint error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true,
		func(ctx context.Context) (bool, error) {
			complaint = ready(ctx)
			return complaint == nil || errors.Is(complaint, errExited), nil
		})
	return errors.Join(err, complaint)
}
