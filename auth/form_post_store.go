package auth

import (
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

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

// Begin saves the post, and reports whether it is the first.
func (p FormPost) Begin(db *gorm.DB) (bool, error) {
	result := db.Model(&FormPost{}).Clauses(clause.OnConflict{DoNothing: true}).
		Create(map[string]any{"digest": p.Digest, "user_id": p.UserID, "posted_at": p.PostedAt, "alive_at": gorm.Expr("now()")})
	return result.RowsAffected == 1, result.Error
}

// KeepAlive shows that the post is still running.
func (p FormPost) KeepAlive(db *gorm.DB) error {
	return db.Exec("UPDATE form_posts SET alive_at = now() WHERE digest = ? AND user_id = ? AND alive_at IS NOT NULL", p.Digest, p.UserID).Error
}

// End saves its answer.
func (p FormPost) End(db *gorm.DB) error {
	return db.Model(&p).Updates(map[string]any{"alive_at": nil, "answer": p.Answer}).Error
}

// Forget makes the next post of the form a first one.
func (p FormPost) Forget(db *gorm.DB) error { return db.Delete(&p).Error }

// firstPost returns the user's post that has the digest, or ErrNotFound. For the zero user it returns anybody's.
func firstPost(db *gorm.DB, digest []byte, user rules.UserID) (FormPost, error) {
	return models.One[FormPost](db.Select("*, alive_at IS NULL AS ended, coalesce(extract(epoch FROM now() - alive_at) * 1e9, 0)::bigint AS silence").
		Where(&FormPost{Digest: digest, UserID: user}).Order("posted_at"))
}

// pruneFormPosts drops old answers, and forgets much older posts.
func pruneFormPosts(db *gorm.DB, now time.Time) error {
	if err := db.Exec("DELETE FROM form_posts WHERE posted_at < ?", now.Add(-formPostsKept)).Error; err != nil {
		return err
	}
	return db.Exec("UPDATE form_posts SET answer = NULL WHERE answer IS NOT NULL AND posted_at < ?", now.Add(-formAnswersKept)).Error
}
