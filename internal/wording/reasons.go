package wording

import (
	"cmp"
	"fmt"
	"strings"

	"recovery-inbox/internal/rules"
)

// sentences says why, and what would unblock it, if anything.
type sentences struct{ because, unblock string }

const (
	followThatUp   = "Follow that one up instead."
	sameOrSeparate = "Say that it is the same, or have an approver agree that it is separate."
)

func (w Words) say(reason rules.Reason) sentences {
	switch r := reason.(type) {
	case rules.Code:
		return w.code(r)
	case rules.Reasons:
		return w.together(r)
	case rules.Unprotected:
		return w.unprotected(r)
	case rules.HeldBy:
		return heldBy(r)
	case rules.PolicyDoubt:
		return sentences{policyDoubt(r), "To send it all the same, ask an approver."}
	case rules.PausedBy:
		return sentences{because: r.Person + " paused the " + strings.Replace(r.Scope, "destination", "provider", 1) + " " + r.Name + ": “" + r.Words + "”."}
	case rules.Malformed:
		return sentences{"The saved request cannot be sent: " + r.Problem + ".", "Fix the details, for an approver to sign."}
	case rules.WrongCurrency:
		return sentences{"The request says " + r.Asked + ", but the payment is in " + r.Payment + ".", "Fix the details, for an approver to sign."}
	case rules.CheckFailed:
		return sentences{"The check at " + w.provider + " failed: " + r.Failure + ".", "Try again once it can be checked, or record what you see there for an approver to sign."}
	case rules.TokenMissing:
		return sentences{upperFirst(cmp.Or(r.Failure, "the inbox has no access token yet")) + ".", "Try again once " + w.provider + " gives the inbox a token."}
	case rules.OtherFailed:
		return sentences{because: w.Sentence("attempt:other_failed", r.Warning).Text(Evidence{})}
	case rules.OutOfAttempts:
		return sentences{because: fmt.Sprintf("The inbox stopped at its limit of %d attempts.", r.Limit)}
	case rules.StepEnded:
		return sentences{"The earlier step " + r.Key + " ended without being done.", "Reopen and finish that step, or exclude this one."}
	case rules.StepReopened:
		return sentences{"The earlier step " + r.Key + " was reopened.", "Settle that step, or exclude this one."}
	case rules.StepMissing:
		return sentences{"The earlier step " + r.Key + " has not arrived by this one's deadline.", "Have the workflow send or report it, or exclude this one."}
	case rules.StepUnapplied:
		return sentences{"The earlier step " + r.Key + " is not done yet.", "It goes on when that step is."}
	case rules.OwnedBy:
		return sentences{"Only its owner, " + r.Name + ", can do this.", "Take it over first."}
	case rules.NamedApprovers:
		return sentences{"Only its named approvers can decide this.", "Ask " + strings.Join(r.Emails, " or ") + "."}
	case rules.ReplacedBy:
		return sentences{"It has already been asked for, and " + Progress(r.Replacement) + ".", followThatUp}
	case rules.LeftToAnother:
		return sentences{because: "This server leaves it to another, because " + r.Fault + "."}
	case rules.ProposalEnded:
		return sentences{because: "The proposal no longer waits: it is " + r.Status + "."}
	case rules.RevisionOutdated:
		return sentences{"Something has changed since it was proposed, and the " + r.Problem + ".", "Reject this proposal."}
	case rules.EffectTaken:
		return sentences{r.ID + " now belongs to another operation.", "Reject this proposal."}
	case rules.EffectConfirmed:
		return sentences{r.ID + " " + r.Whose + ".", "Otherwise, reject this proposal."}
	}
	return sentences{}
}

// code shows one that it does not know as it is: up to schema 19, a proposal stored a sentence in its place.
func (w Words) code(code rules.Code) sentences {
	said, known := codes[code]
	if !known {
		return sentences{because: string(code)}
	}
	if !strings.Contains(said.because+said.unblock, "{") {
		return said
	}
	names := strings.NewReplacer("{provider}", w.provider, "{Provider}", upperFirst(w.provider), "{noun}", w.noun)
	return sentences{names.Replace(said.because), names.Replace(said.unblock)}
}

// together gives every reason, and the last way out.
func (w Words) together(reasons rules.Reasons) (all sentences) {
	for _, reason := range reasons {
		said := w.say(reason)
		all.because = join(all.because, said.because)
		if said.unblock != "" {
			all.unblock = said.unblock
		}
	}
	return all
}

func (w Words) unprotected(r rules.Unprotected) sentences {
	because := "An earlier attempt may have gone through, and " + w.Because(r.Gap) + "."
	if r.Provable {
		return sentences{because, "A check can prove that it did not."}
	}
	return sentences{because, "Look at " + w.provider + " yourself, and record what you saw for an approver to sign."}
}

func heldBy(r rules.HeldBy) sentences {
	const settleFirst = "Settle that one first, or ask an approver to agree that this one is separate."
	switch r.Ground {
	case rules.LeftUnknown:
		return sentences{"Nobody knows what became of " + r.Key + ", on the same payment, and this may be the same request.", settleFirst}
	case rules.MaybeOnPayment:
		return sentences{"Nobody knows what became of " + r.Key + ", whose payment may be this one under its other id, and this may be the same request.", settleFirst}
	default:
		return sentences{r.Key + ", on the same payment, may be the same request.", sameOrSeparate}
	}
}

func policyDoubt(r rules.PolicyDoubt) string {
	switch {
	case !r.Changed:
		return "Policy " + r.Version + " could not decide whether this request is eligible: " + r.Problem + "."
	case r.Problem != "":
		return "The policy has changed, and version " + r.Version + " cannot decide: " + r.Problem + "."
	}
	return "The policy has changed, and version " + r.Version + " does not find this request eligible."
}
