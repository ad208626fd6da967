package sandbox

import (
	"net/http"
	"time"
)

const maxKeyLength = 255

// keyRetention is how long after its first use a key is forgotten.
var keyRetention = map[dialect]time.Duration{stripeAPI: 24 * time.Hour, recordAPI: time.Hour}

// IgnoreIdempotencyKeys makes every request from now on a new one, whatever its key.
func (p *Provider) IgnoreIdempotencyKeys() {
	p.change(func() { p.keys.ignored = true })
}

// keyName is a key in its scope: a Stripe account, or a collection.
type keyName struct {
	dialect    dialect
	scope, key string
}

type heldKey struct {
	name        keyName
	fingerprint string
	firstUsed   time.Time
	// stored is nil while the first request runs.
	stored *reply
}

type keyStore struct {
	held    map[keyName]*heldKey
	ignored bool
}

// reserve gives the call's key to work, or returns the task that answers a repeat instead.
func (s *keyStore) reserve(c call, work task, now time.Time) task {
	if s.ignored || c.IdempotencyKey == "" || work.fingerprint == "" {
		return work
	}
	if len(c.IdempotencyKey) > maxKeyLength {
		return answerWith(c.dialect.invalid("", "", "Idempotency-Key is longer than 255 characters.").reply())
	}
	name := keyName{dialect: c.dialect, scope: c.Account, key: c.IdempotencyKey}
	if c.dialect == recordAPI {
		name.scope = c.resource
	}

	held := s.held[name]
	switch {
	case held == nil, held.stored != nil && now.Sub(held.firstUsed) >= keyRetention[c.dialect]:
		work.key = &heldKey{name: name, fingerprint: work.fingerprint, firstUsed: now}
		s.held[name] = work.key
		return work
	case held.fingerprint != work.fingerprint:
		return answerWith(keyMismatch(c.dialect))
	case held.stored == nil:
		return answerWith(keyInUse(c.dialect))
	default:
		return answerWith(held.stored.withHeader("Idempotent-Replayed", "true"))
	}
}

// release frees the key of a request that was abandoned before it did anything.
func (s *keyStore) release(key *heldKey) {
	if key != nil {
		delete(s.held, key.name)
	}
}

func (k *heldKey) store(answer reply) {
	if k != nil {
		// A replay changes nothing.
		answer.changed = ""
		k.stored = &answer
	}
}

func keyMismatch(d dialect) reply {
	if d == recordAPI {
		return d.invalid("", "idempotency_key_reused", "Idempotency-Key is already used with another payload").reply()
	}
	refusal := d.invalid("", "", "Keys for idempotent requests can only be used with the same parameters they were first used with.")
	refusal.Type = "idempotency_error"
	return refusal.reply()
}

func keyInUse(d dialect) reply {
	return d.refusal(http.StatusConflict, "idempotency_key_in_use", "Another request with this Idempotency-Key is in progress.").reply()
}
