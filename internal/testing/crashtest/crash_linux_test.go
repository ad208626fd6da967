package crashtest_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/platform/keyring"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/trial/sandbox"
)

const (
	// patience only bounds a test that is failing. It is shorter than the sweeper's wait for a lost job, which would hide one.
	patience = 2 * time.Minute
	poll     = 20 * time.Millisecond
	// callerTimeout makes callers leave a frozen replica with their request still in it.
	callerTimeout = 3 * time.Second

	smallestWave, largestWave = 40, 250
	shortRun                  = 3 * smallestWave
)

var operations = flag.Int("operations", shortRun, "how many operations the replicas take")

func TestCrashesDuplicateNothingAndLoseNothing(t *testing.T) {
	c := startCluster(t)
	// Each wave meets one fault. A run that is long enough meets each kind at least twice.
	wave := min(max(*operations/(2*len(faults)), smallestWave), largestWave)
	waves := max(*operations/wave, 1)
	for index := range waves {
		c.runWave(*operations*index/waves, *operations*(index+1)/waves, faults[index%len(faults)])
	}
	c.awaitRest()

	c.judge()
	for _, replica := range c.replicas {
		replica.stopGracefully()
	}
	// On a busy machine, the few calls of a short run can all time out before their fault strikes.
	if *operations > shortRun {
		require.Positive(t, c.attemptsCutOff(), "no fault met a call under way")
	} else if c.attemptsCutOff() == 0 {
		t.Skip("no fault met a call under way")
	}
}

type cluster struct {
	t         *testing.T
	database  *database
	provider  *provider
	replicas  []*replica
	workflows *workflows
	started   time.Time
}

// startCluster has three replicas migrate an empty database at once.
func startCluster(t *testing.T) *cluster {
	pgtest.SkipIfShort(t)
	c := &cluster{t: t, started: time.Now(), database: startDatabase(t), provider: startProvider(t)}
	env := []string{
		"DATABASE_URL=" + c.database.url, "RECOVERY_INBOX_CONFIG=config.yaml",
		"SANDBOX_URL=" + c.provider.url, "SANDBOX_KEY=" + sandbox.APIKey, keyring.KeyVariable + "=" + keyring.NewKey(),
	}
	for number := range 3 {
		c.replicas = append(c.replicas, newReplica(t, fmt.Sprint("replica-", number), env))
	}
	start(c.replicas...)
	token, err := program(t, env, "token", "add", "workflows").Output()
	require.NoError(t, err)
	c.workflows = &workflows{
		t: t, provider: c.provider, replicas: c.replicas, token: strings.TrimSpace(string(token)),
		told: map[string][]gjson.Result{},
	}
	return c
}

// runWave does not wait for the inbox to recover, so the next fault meets that recovery.
func (c *cluster) runWave(from, to int, fault fault) {
	calm := from + rand.N((to-from)/4+1)
	c.workflows.submit(from, calm)

	victim, trap := c.replicas[rand.N(len(c.replicas))], c.provider.setTrap()
	c.workflows.favourite.Store(victim)
	var submitting sync.WaitGroup
	acknowledged := make(chan struct{})
	submitting.Go(func() { c.workflows.submit(calm, to); close(acknowledged) })
	c.t.Cleanup(submitting.Wait)
	select {
	case <-trap.full:
	case <-acknowledged:
	}
	fault.strike(c, victim)
	c.workflows.favourite.Store(nil)
	trap.Release()
	c.logf("operations %d to %d: %s", from+1, to, fault.name)

	time.Sleep(fault.lasts)
	fault.mend(c, victim)
	submitting.Wait()
}

// awaitRest returns once the inbox has nothing left to do by itself, or has made no headway for too long.
func (c *cluster) awaitRest() {
	const (
		busy = "SELECT count(*) FROM operations WHERE (state IN ('queued', 'in_flight', 'checking') OR wake_at < now() + interval '1 minute')"
		// On a starved machine, calls time out until their backoff is longer than patience.
		backingOff = busy + " AND wake_at BETWEEN now() AND now() + interval '15 minutes'"
	)
	fewest := *operations
	for giveUp := time.Now().Add(patience); fewest > 0 && time.Now().Before(giveUp); time.Sleep(25 * poll) {
		if left := c.database.count(busy); left < fewest || c.database.count(backingOff) > 0 {
			fewest, giveUp = left, time.Now().Add(patience)
		}
	}
}

func (c *cluster) logf(format string, args ...any) {
	c.t.Helper()
	c.t.Logf("%5.1fs %s", time.Since(c.started).Seconds(), fmt.Sprintf(format, args...))
}
