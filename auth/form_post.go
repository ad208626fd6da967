package auth

import (
	"context"
	"time"

	"recovery-inbox/internal/rules"
)

// postPulse is how often a running post shows a sign of life.
const postPulse = 2 * time.Second

// BeginPost reports whether this is the first post of a form. If so, it shows signs of life until the context ends.
func (s *Sessions) BeginPost(ctx context.Context, post FormPost) (first bool, err error) {
	db := s.store.service.db.WithContext(ctx)
	if first, err = post.Begin(db); err != nil || !first {
		return false, err
	}
	go func() {
		for pulse := time.Tick(postPulse); ; {
			select {
			case <-ctx.Done():
				return
			case <-pulse:
				// If these keep failing, a repeat is told that the outcome is not known, which is so.
				_ = post.KeepAlive(db)
			}
		}
	}()
	return true, nil
}

// EndPost saves the post's answer. Without one, the next post of the form is a first one.
func (s *Sessions) EndPost(ctx context.Context, post FormPost) error {
	db := s.store.service.db.WithContext(ctx)
	if post.Answer == nil {
		return post.Forget(db)
	}
	return post.End(db)
}

// FirstPost returns the user's post that has the digest, or models.ErrNotFound. For the zero user it returns anybody's.
func (s *Sessions) FirstPost(ctx context.Context, digest []byte, user rules.UserID) (FormPost, error) {
	return firstPost(s.store.service.db.WithContext(ctx), digest, user)
}
