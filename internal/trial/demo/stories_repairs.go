package demo

import (
	"fmt"
	"time"

	"recovery-inbox/internal/inbox/decide"
)

// repairs are requests that were wrong, and a result that was.
func repairs(s *stage) {
	toRepair := s.job(2241, "Replace a door lock", "Storage Ltd", "")
	const payload = `{"reference": %q, "site_id": %q, "summary": %q}`
	toRepair.Payload = fmt.Appendf(nil, payload, toRepair.Key, "", toRepair.Title)
	s.ago(11*time.Hour, func() { toRepair.send() })
	s.ago(4*time.Hour, func() {
		repaired := fmt.Sprintf(payload, toRepair.Key, "site-412", toRepair.Title)
		toRepair.keep(s.app.Inbox.Revise(s.ctx, toRepair.by(support).command(), decide.Edit{Payload: repaired, Send: true}, "The customer has named the site."))
	})

	noDestination := s.operation("support-refunds", 1071, "refund", "Refund that failed in the workflow", "Bikes Ltd")
	noDestination.Destination, noDestination.Payload = "billing", []byte(`{}`)
	s.ago(14*time.Hour, noDestination.reportTimeout)

	flagged := s.refund(1072, "Refund of a damaged order", "Ceramics Ltd", 6400, "EUR")
	s.ago(31*time.Hour, func() { flagged.send() })
	s.ago(9*time.Hour, func() {
		flagged.keep(s.app.Inbox.Reopen(s.ctx, flagged.by(support).command(), "The customer wanted a replacement, not a refund."))
	})
}
