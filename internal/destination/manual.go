package destination

import (
	"context"
	"encoding/json"
	"time"

	"recovery-inbox/internal/rules"
)

const doneByHand = "a person carries out this task"

// manual is the destination of a task that a person carries out. It never calls anything.
type manual struct {
	Base
	title string
}

func (b Base) task(title string) manual {
	return manual{b.ForCompensator(rules.Contract{Noun: "task", Manual: true}), title}
}

func (m manual) prepare(subject Subject) (Followup, error) { return PrepareTask(m.title, subject) }

// PrepareTask makes the operation of a task that a person carries out.
func PrepareTask(title string, subject Subject) (Followup, error) {
	payload, err := json.Marshal(struct {
		Task       string `json:"task"`
		Operation  string `json:"operation"`
		ProviderID string `json:"provider_id,omitempty"`
	}{title, subject.OperationKey, subject.ProviderID})
	return Followup{Payload: payload, Summary: "By hand: " + title}, err
}

func (manual) Route(account string) rules.Route {
	return rules.Route{Address: "manual", Account: account}
}

func (manual) Describe(Request) (Asked, error) { return Asked{}, nil }

func (manual) Send(context.Context, Request) Exchange { return Exchange{Failure: doneByHand} }

func (manual) Read(Request, Exchange, time.Time) rules.Reply {
	return rules.Reply{Result: rules.ResultNotSent, Cause: rules.CauseUnreachable, Message: doneByHand}
}
