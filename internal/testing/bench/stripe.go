package main

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// stripeStub remembers its refunds, since the watch reads them again and would reopen any that were gone.
type stripeStub struct {
	*provider
	mutex sync.Mutex
	// refunds holds their JSON. The number in a refund's id is its place here.
	refunds  []string
	ofCharge map[string][]string
}

func (p *provider) speakStripe(routes *http.ServeMux) {
	s := &stripeStub{provider: p, ofCharge: map[string][]string{}}
	routes.HandleFunc("POST /v1/refunds", s.makeRefund)
	routes.HandleFunc("GET /v1/refunds", s.listRefunds)
	routes.HandleFunc("GET /v1/charges/{id}", s.showCharge)
}

func (s *stripeStub) makeRefund(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
	charge := r.FormValue("charge")
	s.effects.Add(1)
	s.mutex.Lock()
	refund := fmt.Sprintf(`{"id": "re_%[1]d", "object": "refund", "amount": %[2]s, "balance_transaction": "txn_%[1]d", "charge": %[3]q,
		"created": %[4]d, "currency": "eur", "metadata": {"operation_key": %[5]q}, "payment_intent": %[6]q, "reason": null,
		"receipt_number": null, "status": "succeeded"}`,
		len(s.refunds), r.FormValue("amount"), charge, time.Now().Unix(), r.FormValue("metadata[operation_key]"), "pi_"+charge)
	s.refunds, s.ofCharge[charge] = append(s.refunds, refund), append(s.ofCharge[charge], refund)
	s.mutex.Unlock()
	_, _ = fmt.Fprint(w, refund)
}

// listRefunds counts only the reads that come before a charge's refund. The others are the watch's, and belong to no send.
func (s *stripeStub) listRefunds(w http.ResponseWriter, r *http.Request) {
	const pageSize = 100
	query := r.URL.Query()
	s.mutex.Lock()
	listed := s.refunds
	if query.Has("charge") {
		if listed = s.ofCharge[query.Get("charge")]; len(listed) == 0 {
			s.reads.Add(1)
		}
	} else if after, err := strconv.Atoi(strings.TrimPrefix(query.Get("starting_after"), "re_")); err == nil {
		listed = listed[:after]
	}
	s.mutex.Unlock()
	page := slices.Clone(listed[max(len(listed)-pageSize, 0):])
	slices.Reverse(page)
	_, _ = fmt.Fprintf(w, `{"object": "list", "data": [%s], "has_more": %t, "url": "/v1/refunds"}`, strings.Join(page, ","), len(listed) > pageSize)
}

func (s *stripeStub) showCharge(w http.ResponseWriter, r *http.Request) {
	s.reads.Add(1)
	_, _ = fmt.Fprintf(w, `{"id": %q, "object": "charge", "amount": 9900, "currency": "eur", "payment_intent": %q, "status": "succeeded"}`,
		r.PathValue("id"), "pi_"+r.PathValue("id"))
}
