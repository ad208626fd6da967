package auth

import (
	"context"
	"runtime/debug"

	"github.com/alexedwards/argon2id"
)

// concurrentHashes bounds the memory that a flood of sign-ins can take.
const concurrentHashes = 2

// hashParams are OWASP's: 19 MiB, two passes, one thread. Each hash records its
// own, so raising them keeps old passwords working.
var hashParams = &argon2id.Params{Memory: 19 * 1024, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// takeHashSlot waits for a turn to hash. A hash takes more memory than all else, so the
// collector is made to run around it, and does not take that for the heap's new size.
func (s *Service) takeHashSlot(ctx context.Context) (release func(), err error) {
	select {
	case s.hashSlots <- struct{}{}:
		debug.FreeOSMemory()
		return func() {
			debug.FreeOSMemory()
			<-s.hashSlots
		}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Service) hashPassword(ctx context.Context, password string) (string, error) {
	release, err := s.takeHashSlot(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	return argon2id.CreateHash(password, hashParams)
}

// passwordMatches does the same work with or without a hash, so that the time
// it takes does not tell which accounts exist. The caller holds a hash slot.
func passwordMatches(password string, hash *string) (bool, error) {
	if hash == nil {
		_, err := argon2id.CreateHash(password, hashParams)
		return false, err
	}
	return argon2id.ComparePasswordAndHash(password, *hash)
}
