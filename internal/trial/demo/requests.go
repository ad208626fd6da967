package demo

import (
	"encoding/csv"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/platform/money"
)

// neverReachedTheInbox leaves something to explain in the help desk's list of last month.
func neverReachedTheInbox(s *stage) {
	year, month, _ := s.present.UTC().Date()
	refund := s.refund(990, "Refund agreed by phone", "Joinery Ltd", 4200, "EUR")
	s.ago(s.present.Sub(time.Date(year, month-1, 15, 6, 0, 0, 0, time.UTC)), func() {
		refund.arrive()
		refund.refundByHand(4200)
	})
}

func (o *operation) requestRow() []string {
	amount := money.Decimal(gjson.GetBytes(o.Payload, "amount").Int(), money.ISODecimals(o.Currency))
	return []string{o.Key, o.charge.ID, amount, o.Currency, o.Request.ReceivedAt.UTC().Format(time.RFC3339)}
}

func (d *Demo) writeRequests(to io.Writer) error {
	return csv.NewWriter(to).WriteAll(append([][]string{{"key", "payment", "amount", "currency", "received"}}, d.requests...))
}
