package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// provider answers at once, so that the callers' own cost is all that is measured. Only its slow lookup waits.
type provider struct {
	*httptest.Server
	effects, reads atomic.Int64
	slow           slowLookup
}

// traffic is what the provider has seen, or should see for one piece of work.
type traffic struct{ effects, reads int64 }

func startProvider() *provider {
	p := &provider{slow: slowLookup{answered: map[string]bool{}}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /jobs", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprintf(w, `{"id": "job_%d"}`, p.effects.Add(1))
	})
	routes.HandleFunc("GET /jobs", func(w http.ResponseWriter, _ *http.Request) {
		p.reads.Add(1)
		_, _ = io.WriteString(w, `{"data": []}`)
	})
	routes.Handle("GET /slow/jobs", &p.slow)
	p.speakStripe(routes)
	p.Server = httptest.NewServer(routes)
	return p
}

func (p *provider) seen() traffic { return traffic{p.effects.Load(), p.reads.Load()} }

// confirm fails unless that many pieces of work account for all that the provider has seen since.
func (p *provider) confirm(since traffic, pieces int, each traffic) error {
	now := p.seen()
	got, want := traffic{now.effects - since.effects, now.reads - since.reads}, traffic{int64(pieces) * each.effects, int64(pieces) * each.reads}
	if got != want {
		return fmt.Errorf("after %d pieces of work the provider had seen %+v, not %+v", pieces, got, want)
	}
	return nil
}

func samplePayload(number int64) string {
	return fmt.Sprintf(`{"reference": "request-%d", "site_id": "site-7", "note": "Sample data"}`, number)
}
