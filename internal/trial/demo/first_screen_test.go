package demo

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

// firstScreensGuide reads the pages as somebody would who has not read the manual.
func firstScreensGuide(t *testing.T, demo *Demo) {
	visitor := visit(t, demo)
	visitor.signIn(support)
	for _, want := range []struct{ key, page, part, says string }{
		{"request-1021:email", "", "#for-customer", "whether your request went through"},
		{"request-1021:email", "", "#advice", `^Look in Mailer for the email \(.+\), then record what you saw\.$`},
		{"request-1031:refund", "", "#advice", "the €240.00 refund.*ask Stripe's support whether"},
		{"request-1059:refund", "", "#awaits-approval", `^It waits for an approver\. The amount is above the €500.00 limit\. See the proposal$`},
		{"request-1049:refund", "", "#verdict", "Our own attempt did not go through"},
		{"request-1042:email", "", `#plan a[href="` + operationOf(t, demo, "request-1042:refund").Path() + `"]`, "."},
		{"request-1039:refund", "", "#operation-header #safe-retry", `^Safe to retry for \d+ min`},
		{"request-1035:refund", "", "#verdict", "It is for €98.00, but €49.00 was asked for.*Compensate.*Exclude"},
		{"request-1074:refund", "/retry", "label:has([name=send][checked])", "Once approved, send"},
		{"request-1056:refund", "/wait", "#how-to-tell", "send it to the customer yourself"},
		{"request-1006:refund", "", "#advice", "same card or account.*Exclude"},
		{"request-1082:refund", "", "#present-ruling details:not([open]) pre", "."},
	} {
		page := visitor.page(http.MethodGet, operationOf(t, demo, want.key).Path()+want.page, nil)
		assert.Regexp(t, want.says, page.Find(want.part).Text(), want.key)
	}
}
