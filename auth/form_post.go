package auth

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// postPulse is how often a running post shows a sign of life.
const postPulse = 2 * time.Second

const (
	// formAnswersKept is a shift. After it, a repeat is still known for one, and is told so.
	formAnswersKept = 12 * time.Hour
	// formPostsKept is long beside the life of any tab.
	formPostsKept = 30 * 24 * time.Hour
)

// FormPost is the first post of a form with certain fields.
type FormPost struct {
	Digest   []byte       `gorm:"primaryKey"`
	UserID   rules.UserID `gorm:"primaryKey"`
	PostedAt time.Time
	// Answer is sealed. It is nil until the post has ended, and again after pruning or any erasure.
	Answer []byte
	// Ended is false for a post that is running or was cut off. Silence is how long it has shown no sign of life.
	Ended   bool          `gorm:"->"`
	Silence time.Duration `gorm:"->"`
}

// BeginPost reports whether this is the first post of a form. If so, it shows signs of life until the context ends.
func (s *Sessions) BeginPost(ctx context.Context, post FormPost) (first bool, err error) {
	db := s.store.service.db.WithContext(ctx)
	saved := db.Model(&FormPost{}).Clauses(clause.OnConflict{DoNothing: true}).
		Create(map[string]any{"digest": post.Digest, "user_id": post.UserID, "posted_at": post.PostedAt, "alive_at": gorm.Expr("now()")})
	if saved.RowsAffected != 1 {
		return false, saved.Error
	}
	go func() {
		for pulse := time.Tick(postPulse); ; {
			select {
			case <-ctx.Done():
				return
			case <-pulse:
				// If these keep failing, a repeat is told that the outcome is not known, which is so.
				db.Exec("UPDATE form_posts SET alive_at = now() WHERE digest = ? AND user_id = ? AND alive_at IS NOT NULL", post.Digest, post.UserID)
			}
		}
	}()
	return true, nil
}

// EndPost saves the post's answer. Without one, the next post of the form is a first one.
func (s *Sessions) EndPost(ctx context.Context, post FormPost) error {
	db := s.store.service.db.WithContext(ctx)
	if post.Answer == nil {
		return db.Delete(&post).Error
	}
	return db.Model(&post).Updates(map[string]any{"alive_at": nil, "answer": post.Answer}).Error
}

// FirstPost returns the user's post that has the digest, or models.ErrNotFound. For the zero user it returns anybody's.
func (s *Sessions) FirstPost(ctx context.Context, digest []byte, user rules.UserID) (FormPost, error) {
	return models.One[FormPost](s.store.service.db.WithContext(ctx).
		Select("*, alive_at IS NULL AS ended, coalesce(extract(epoch FROM now() - alive_at) * 1e9, 0)::bigint AS silence").
		Where(&FormPost{Digest: digest, UserID: user}).Order("posted_at"))
}
