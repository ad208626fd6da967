package main

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const userEmail = "support@example.com"

//go:embed configs
var configs embed.FS

// inbox is a `serve` process with encryption on, and a client that has a token and is signed in.
type inbox struct {
	*site
	database *pgxpool.Pool
	process  *exec.Cmd
}

func (b *bench) startInbox(ctx context.Context, program, configName string) (*inbox, error) {
	settings, err := configs.ReadFile("configs/" + configName + ".yaml")
	if err != nil {
		return nil, err
	}
	database, err := b.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	environment := append(os.Environ(), "DATABASE_URL="+database.Config().ConnString(), "PROVIDER_URL="+b.provider.URL)
	command := func(arguments ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, program, arguments...) //nolint:gosec // Running it is the purpose.
		cmd.Env = environment
		return cmd
	}
	key, err := command("key", "new").Output()
	if err != nil {
		return nil, err
	}
	environment = append(environment, "RECOVERY_INBOX_ENCRYPTION_KEY="+strings.TrimSpace(string(key)))
	password, config := rand.Text(), filepath.Join(b.dir, configName+".yaml")
	addUser := command("user", "add", userEmail, "--name", "Sample Support", "--role", "support", "--role", "approver", "--password-stdin")
	addUser.Stdin, addUser.Stderr = strings.NewReader(password), os.Stderr
	if err := errors.Join(addUser.Run(), os.WriteFile(config, settings, 0o600)); err != nil {
		return nil, err
	}
	token, err := command("token", "add", "bench").Output()
	if err != nil {
		return nil, err
	}
	started := &inbox{
		site: newSite("http://"+address, strings.TrimSpace(string(token))), database: database,
		process: command("serve", "--config", config, "--listen", address),
	}
	if err := started.process.Start(); err != nil {
		return nil, err
	}
	if err := started.signIn(ctx, password); err != nil {
		return nil, errors.Join(err, started.process.Process.Kill())
	}
	return started, nil
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (i *inbox) signIn(ctx context.Context, password string) error {
	for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); time.Sleep(100 * time.Millisecond) {
		if _, err := i.get(ctx, "/healthz"); err == nil {
			return i.submit(ctx, "/login", url.Values{"email": {userEmail}, "password": {password}})
		}
	}
	return errors.New("the inbox did not start")
}

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func (i *inbox) pid() int { return i.process.Process.Pid }

// peakMemory reads /proc, since rusage would count the memory of this process at the fork.
func (i *inbox) peakMemory() (bytes int64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", i.pid()))
	found := peakResident.FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(err, errors.New("the inbox has ended"))
	}
	peak, err := strconv.ParseInt(string(found[1]), 10, 64)
	return peak << 10, err
}

func (i *inbox) stop() error {
	i.database.Close()
	// A connection that has made no request would hold up the shutdown.
	i.client.CloseIdleConnections()
	return errors.Join(i.process.Process.Signal(syscall.SIGTERM), i.process.Wait())
}

func submission(number int64) string { return submissionTo("jobs", number, samplePayload(number)) }

func submissionTo(destination string, number int64, payload string) string {
	return fmt.Sprintf(`"key": "request-%[1]d:job", "destination": %[2]q, "payload": %[3]s, "title": "Book a visit",
		"customer": {"id": "cus_%[1]d", "name": "Sample customer %[1]d"}, "workflow": {"name": "bookings"}`, number, destination, payload)
}

// sends expects the check that comes before a first send.
func (i *inbox) sends() contender {
	return contender{"send", timed(i.send), traffic{effects: 1, reads: 1}, i.pid()}
}

// uncheckedSends expects the one call that a peer makes too.
func (i *inbox) uncheckedSends() contender {
	return contender{"send", timed(i.send), traffic{effects: 1}, i.pid()}
}

// refund is send for a Stripe payment that no other refund is on.
func (i *inbox) refund(ctx context.Context, number int64) error {
	body := submissionTo("stripe", number, fmt.Sprintf(`{"charge": "ch_%d", "amount": 3000}`, number))
	return i.call(ctx, "/api/v1/operations/send", "{"+body+"}", http.StatusOK)
}

// send fails unless the operation was applied.
func (i *inbox) send(ctx context.Context, number int64) error {
	return i.call(ctx, "/api/v1/operations/send", "{"+submission(number)+"}", http.StatusOK)
}

func (i *inbox) report(ctx context.Context, number int64) error {
	body := fmt.Sprintf(`{%s, "attempts": [{"idempotency_key": "key-%d", "error": "timeout"}], "complete": true}`, submission(number), number)
	return i.call(ctx, "/api/v1/operations/report", body, http.StatusCreated)
}
