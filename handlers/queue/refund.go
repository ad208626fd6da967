package queue

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/views/payment"
	"recovery-inbox/views/ui"
)

// Refunds serves New refund: first the payment, and then the form.
type Refunds struct {
	*web.Site
	Inbox *inbox.Inbox
}

var refundFields = map[string]string{"tried_at": "time", "email": "email address"}

func paymentQuery(c echo.Context) inbox.PaymentQuery {
	return inbox.PaymentQuery{Pasted: c.FormValue("payment"), Destination: c.FormValue("provider")}
}

// Page only reads, also at the provider.
func (h *Refunds) Page(c echo.Context) error {
	query := paymentQuery(c)
	values := url.Values{"payment": {query.Pasted}, "provider": {query.Destination}}
	if !c.QueryParams().Has("payment") {
		return h.render(c, values, inbox.RefundResult{}, nil)
	}
	found, err := h.Inbox.FindPayment(c.Request().Context(), web.Actor(c), query)
	return h.render(c, values, inbox.RefundResult{Payment: found}, err)
}

func (h *Refunds) Ask(c echo.Context) error {
	result, err := h.Inbox.NewRefund(c.Request().Context(), web.Actor(c), inbox.RefundForm{
		PaymentQuery: paymentQuery(c), Loading: c.FormValue("loading"), Seen: c.FormValue("seen"),
		Amount: c.FormValue("amount"), Currency: c.FormValue("currency"), Reason: c.FormValue("reason"), Ticket: c.FormValue("ticket"),
		Customer: inbox.Customer{Name: c.FormValue("name"), Email: c.FormValue("email")},
		Tried:    c.FormValue("tried") != "", TriedAt: triedAt(c),
	})
	if err != nil || result.Case == nil {
		return h.render(c, c.Request().PostForm, result, err)
	}
	return h.Redirect(c, result.Path(), whatWasAsked(c, result))
}

// triedAt is zero only if nothing was typed. What is no time comes out too old to be taken.
func triedAt(c echo.Context) time.Time {
	typed := c.FormValue("tried_at")
	if at, err := time.ParseInLocation("2006-01-02T15:04", typed, web.ViewerZone(c)); typed == "" || err == nil && !at.IsZero() {
		return at
	}
	return time.Unix(0, 0)
}

func whatWasAsked(c echo.Context, result inbox.RefundResult) string {
	switch verdict := result.Verdict; {
	case result.Repeated:
		return "You had already sent that form, for this refund of " + result.MoneyAsked() + ". Nothing more was done. For another refund, start a new one."
	case c.FormValue("tried") != "":
		return "It is logged, and nothing was sent."
	case verdict.State == rules.AwaitingApproval:
		return "Approval has been asked for. Nothing is sent until an approver agrees."
	case len(verdict.Holds) > 0:
		return "It is saved, and nothing was sent: another refund on this payment may be the same one."
	case len(result.Attempts) == 0:
		return "It is saved, and nothing has been sent yet. " + result.Because(verdict.Send.Reason)
	}
	return result.Explanation().Headline
}

// render shows the payment if it was found, and otherwise asks for it.
func (h *Refunds) render(c echo.Context, typed url.Values, result inbox.RefundResult, err error) error {
	body := payment.NewRefund{Found: result.Payment, Form: ui.Form{Values: url.Values{}}, Providers: h.Providers(), Refunders: h.Inbox.Refunders()}
	problems := result.Problems
	if problem, isBad := errors.AsType[*inbox.FieldError](err); isBad {
		problems = append(problems, *problem)
	} else if errors.Is(err, inbox.ErrWhichProvider) {
		body.Choices = h.Inbox.MayHave(typed.Get("payment"))
	} else if err != nil {
		return err
	}
	for _, problem := range problems {
		if problem.Field != "" {
			problem.Problem = "The " + cmp.Or(refundFields[problem.Field], problem.Field) + " " + problem.Problem + "."
		}
		body.Form.Errors = append(body.Form.Errors, problem)
	}
	maps.Copy(body.Form.Values, typed)
	body.Form.Values.Set("loading", cmp.Or(typed.Get("loading"), rand.Text()))
	return h.Render(c, web.FormStatus(body.Form), ui.Page{Title: "New refund", Section: ui.SectionQueue}, payment.NewRefundPage(body))
}
