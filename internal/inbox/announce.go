package inbox

import (
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// keepCallbackAddress takes the newest address, since a rerun waits at one of its own.
func (c *change) keepCallbackAddress(address string) error {
	if err := c.inbox.checkCallbackAddress(c.Workflow, address); err != nil || address == "" {
		return err
	}
	c.CallbackID = c.AddSecret([]byte(address))
	return nil
}

func (i *Inbox) checkCallbackAddress(workflow, address string) error {
	if address != "" && !i.workflow(workflow).Callback.Allows(address) {
		return invalid("callback_url", "must be on a host that the callback setting of the operation's workflow names")
	}
	return nil
}

// announce has the workflow told, in this transaction, that the operation has closed or reopened.
// A compensation has a key that no workflow knows, so only its parent is announced.
func (c *change) announce() error {
	callback := c.inbox.workflow(c.Workflow).Callback
	if !c.closedOrReopened() || c.ParentID != nil || callback == nil || callback.URL == "" && c.CallbackID == nil {
		return nil
	}
	c.AddCallback(models.Callback{
		CreatedAt: c.now, NextAt: c.now, State: c.State, Outcome: c.Verdict.Outcome,
		ProviderID: c.ProviderID, Message: c.Explanation().ForCaller,
	})
	return c.inbox.queue.Add(c.tx, jobs.CallBack{Operation: c.ID}, jobs.MessageLane, c.now)
}
