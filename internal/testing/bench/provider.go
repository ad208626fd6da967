package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// provider answers at once, so that the callers' own cost is all that is measured.
type provider struct {
	*httptest.Server
	effects atomic.Int64
}

func startProvider() *provider {
	p := &provider{}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /jobs", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprintf(w, `{"id": "job_%d"}`, p.effects.Add(1))
	})
	routes.HandleFunc("GET /jobs", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"data": []}`) })
	p.Server = httptest.NewServer(routes)
	return p
}

func samplePayload(number int64) string {
	return fmt.Sprintf(`{"reference": "request-%d", "site_id": "site-7", "note": "Sample data"}`, number)
}
