package crashtest_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/trial/sandbox"
)

const (
	clients        = 16
	operationsPath = "/api/v1/operations"
)

// workflows are the inbox's callers. Like real ones, they repeat a request at any replica until it is acknowledged.
type workflows struct {
	t        *testing.T
	provider *provider
	replicas []*replica
	token    string
	// favourite, if set, gets every request.
	favourite atomic.Pointer[replica]
	repeats   atomic.Int64

	mutex sync.Mutex
	// told holds every answer that showed an operation, by its key.
	told map[string][]gjson.Result
}

// submit runs the operations with these numbers, and returns once all are acknowledged.
func (w *workflows) submit(from, to int) {
	var next atomic.Int64
	next.Store(int64(from) - 1)
	var running sync.WaitGroup
	for range clients {
		running.Go(func() {
			for number := int(next.Add(1)); number < to; number = int(next.Add(1)) {
				w.run(number)
			}
		})
	}
	running.Wait()
}

func (w *workflows) run(number int) {
	key, destination := fmt.Sprintf("ch_%d", number), destinations[number%len(destinations)]
	payload := fmt.Sprintf(`{"reference": %q}`, key)
	if destination == keysAndLookup {
		w.provider.AddCharge(sandbox.Charge{ID: key})
		// A part of the charge, so that the provider would pay a second one.
		payload = fmt.Sprintf(`{"charge": %q, "amount": 100}`, key)
	}
	submission := fmt.Sprintf(`"key": %q, "destination": %q, "payload": %s`, key, destination, payload)
	send := func(prefer string) { w.insist(key, "/send", prefer, "{"+submission+"}") }

	switch way := number / len(destinations) % 5; {
	case way == 0:
		send("respond-async")
	case way == 1:
		var twins sync.WaitGroup
		twins.Go(func() { send("") })
		send("")
		twins.Wait()
	case way == 2 && destination == lookupAlone:
		// The workflow's own call timed out, with or without an effect.
		if rand.N(2) == 0 {
			_, err := w.provider.RecordByHand(lookupAlone, payload)
			assert.NoError(w.t, err)
		}
		w.insist(key, "/report", "", "{"+submission+`, "attempts": [{"id": "1", "error": "timeout"}]}`)
	default:
		send("")
	}
}

func (w *workflows) insist(key, verb, prefer, body string) {
	for began := time.Now(); w.t.Context().Err() == nil; time.Sleep(5 * poll) {
		// The timeout grows, so that a slow machine gets through too.
		switch status, answer := w.call(callerTimeout+time.Since(began)/4, http.MethodPost, operationsPath+verb, prefer, body); status {
		case http.StatusOK, http.StatusCreated, http.StatusAccepted:
			w.remember(key, answer)
			return
		case http.StatusConflict:
			w.remember(key, answer.Get("operation"))
			return
		default:
			assert.Contains(w.t, []int{0, http.StatusServiceUnavailable}, status, "%s got %s", key, answer)
		}
		if w.repeats.Add(1); time.Since(began) > patience {
			w.t.Errorf("%s was never acknowledged", key)
			return
		}
	}
}

func (w *workflows) remember(key string, operation gjson.Result) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.told[key] = append(w.told[key], operation)
}

// call returns the status 0 if no whole answer comes.
func (w *workflows) call(timeout time.Duration, method, path, prefer, body string) (int, gjson.Result) {
	target := w.favourite.Load()
	if target == nil {
		target = w.replicas[rand.N(len(w.replicas))]
	}
	url := target.url.Load()
	if url == nil {
		return 0, gjson.Result{}
	}
	request, err := http.NewRequestWithContext(w.t.Context(), method, *url+path, strings.NewReader(body))
	if !assert.NoError(w.t, err) {
		return 0, gjson.Result{}
	}
	request.Header = http.Header{"Authorization": {"Bearer " + w.token}, "Content-Type": {"application/json"}, "Prefer": {prefer}}
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	if err != nil {
		return 0, gjson.Result{}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, gjson.Result{}
	}
	return response.StatusCode, gjson.ParseBytes(content)
}
