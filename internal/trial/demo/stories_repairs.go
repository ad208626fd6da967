package demo

import (
	"fmt"
	"time"
)

// repairs are requests that were wrong, and a result that was.
var repairs = []story{repairAwaitsApproval, arrivedWithoutADestination, flaggedAsWrong}

func repairAwaitsApproval(s *stage) {
	job := s.job(2241, "Replace a door lock", "Storage Ltd", "")
	const payload = `{"reference": %q, "site_id": %q, "summary": %q}`
	job.Payload = fmt.Appendf(nil, payload, job.Key, "", job.Title)
	s.ago(11*time.Hour, func() { job.send() })
	s.ago(4*time.Hour, func() {
		repaired := fmt.Sprintf(payload, job.Key, "site-412", job.Title)
		job.keep(s.app.Inbox.Repair(s.ctx, job.by(support).command(), repaired, "", "The customer has named the site.", true))
	})
}

func arrivedWithoutADestination(s *stage) {
	refund := s.operation("support-refunds", 1071, "refund", "Refund that failed in the workflow", "Bikes Ltd")
	refund.Destination, refund.Payload = "billing", []byte(`{}`)
	s.ago(14*time.Hour, refund.reportTimeout)
}

func flaggedAsWrong(s *stage) {
	refund := s.refund(1072, "Refund of a damaged order", "Ceramics Ltd", 6400, "EUR")
	s.ago(31*time.Hour, func() { refund.send() })
	s.ago(9*time.Hour, func() {
		refund.keep(s.app.Inbox.Flag(s.ctx, refund.by(support).command(), "The customer wanted a replacement, not a refund."))
	})
}
