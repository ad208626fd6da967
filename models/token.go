package models

import (
	"slices"
	"time"

	"gorm.io/gorm"
)

// Token lets a workflow call the API. Tokens are revoked, never deleted.
type Token struct {
	ID   int64
	Name string
	// Hash is the digest of the secret, which is not kept.
	Hash []byte `json:"-"`
	// ReportOnly marks a token whose work is sent only by a person.
	ReportOnly bool
	// Destinations holds the names that the token is limited to. Empty means all.
	Destinations []string  `gorm:"serializer:json"`
	CreatedAt    time.Time `gorm:"autoCreateTime:false"`
	LastUsedAt   *time.Time
	RevokedAt    *time.Time
}

// Revoked reports whether the token has stopped working.
func (t Token) Revoked() bool { return t.RevokedAt != nil }

// Permits reports whether the token may bring and read the destination's operations.
func (t Token) Permits(destination string) bool {
	return len(t.Destinations) == 0 || slices.Contains(t.Destinations, destination)
}

// Sees adds to that the operations without a destination that the token itself brought.
func (t Token) Sees(operation Operation) bool {
	return t.Permits(operation.Destination) || operation.Destination == "" && valueOf(operation.TokenID) == t.ID
}

// Visible narrows a query on operations to those that the token sees.
func (t Token) Visible(db *gorm.DB) *gorm.DB {
	if len(t.Destinations) == 0 {
		return db
	}
	return db.Where("destination IN ? OR destination = '' AND token_id = ?", t.Destinations, t.ID).Session(&gorm.Session{})
}

// TokenByID returns a token, revoked or not, or ErrNotFound.
func TokenByID(db *gorm.DB, id int64) (Token, error) {
	return One[Token](db.Where("id = ?", id))
}

// Tokens returns every token by name, the revoked ones last.
func Tokens(db *gorm.DB) ([]Token, error) {
	return All[Token](db.Order("revoked_at IS NOT NULL, lower(name), id"))
}
