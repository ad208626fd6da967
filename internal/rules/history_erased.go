package rules

var erased = blocked(IsClosed, PayloadErased)

var needPayload = []Action{ActionCheck, ActionReveal, ActionRetry, ActionRevise, ActionCompensate}

// withoutPayload is the contract of an erased operation, which has nothing to search by or to repeat under its key.
func (c Contract) withoutPayload() Contract {
	c.Lookup.Available, c.Lookup.Automatic, c.Retention = false, false, 0
	return c
}

// notErased passes over a task, for which nothing is sent anyway.
func (a *assessment) notErased() Permission {
	if a.Erased && !a.contract.Manual {
		return erased
	}
	return Permission{}
}
