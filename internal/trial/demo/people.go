package demo

import (
	"crypto/rand"
	"slices"
	"strings"

	"recovery-inbox/auth"
	"recovery-inbox/handlers"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	reportview "recovery-inbox/views/report"
	signinview "recovery-inbox/views/signin"
	"recovery-inbox/views/ui"
)

// person is a sample user, with a button on the sign-in page.
type person struct {
	label string
	role  rules.Role
	hint  string
}

var (
	support        = person{"Support", rules.Support, "Start here: check, retry and settle stuck operations."}
	approver       = person{"Approver", rules.Approver, "Decide on compensations and large refunds, and close a month."}
	secondApprover = person{"Second Approver", rules.Approver, "Sign what the first approver proposed, or what needs two."}
	manager        = person{"Manager", rules.Manager, "See what is open, for how long, and the money in doubt."}
	admin          = person{"Admin", rules.Admin, "Manage users and API tokens."}
	// colleague is away, and has no button.
	colleague = person{label: "Colleague", role: rules.Support}

	people = []person{support, approver, secondApprover, manager, admin}
)

func (p person) email() string { return slug(p.label) + "@example.com" }

func slug(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }

// company is a sample customer.
func company(name string) inbox.Customer {
	return inbox.Customer{ID: "cus_" + slug(name), Name: "Example " + name, Email: slug(name) + "@example.com"}
}

// hire adds the people, with passwords that nobody knows, and the workflows' token.
func (s *stage) hire() error {
	for _, p := range slices.Concat(people, []person{colleague}) {
		user, err := s.app.Auth.AddUser(s.ctx, rules.Actor{},
			auth.NewUser{Email: p.email(), Name: "Sample " + p.label, Roles: []rules.Role{p.role}, Password: rand.Text()})
		if err != nil {
			return err
		}
		s.actors[p] = user.Actor()
	}
	var err error
	if s.Token, err = s.app.Auth.AddToken(s.ctx, s.actors[admin], "sample-workflows", false); err != nil {
		return err
	}
	s.token, err = s.app.Auth.Authenticate(s.ctx, s.Token)
	return err
}

func (d *Demo) pages() handlers.Demo {
	pages := handlers.Demo{
		Banner:   "Demo with sample data. No real money moves.",
		Accounts: map[string]string{},
		Nav:      []ui.NavLink{{Label: "Ledger", Section: reportview.SectionLedger}},
		Ledger:   d.ledger,
		Outage:   &d.outage,
		Requests: d.writeRequests,
	}
	for _, p := range people {
		action := "/demo/sign-in/" + slug(p.label)
		pages.SignIns = append(pages.SignIns, signinview.DemoButton{Label: p.label, Description: p.hint, Action: action})
		pages.Accounts[action] = p.email()
	}
	return pages
}
