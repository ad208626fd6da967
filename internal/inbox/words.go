package inbox

import (
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

// Explanation says what is known of the operation.
func (c *Case) Explanation() wording.Explanation { return wording.Explain(c.Verdict) }

// Answer words one of the verdict's permissions.
func (c *Case) Answer(permission rules.Permission) wording.Answer {
	return wording.For(c.Contract).Answer(permission)
}

// Because words one of the verdict's reasons.
func (c *Case) Because(reason rules.Reason) string { return wording.For(c.Contract).Because(reason) }

// TitleOf names one of the destination's compensations.
func (c *Case) TitleOf(compensation rules.Compensation) string {
	return wording.For(c.Contract).Title(compensation)
}
