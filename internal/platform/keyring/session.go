package keyring

import (
	"encoding/hex"
	"strings"

	"gorm.io/gorm"
)

const sessionPrefix = "recovery-inbox key "

// SessionName is the application_name by which a process tells the others which key it seals with.
func (k Keyring) SessionName() string { return sessionPrefix + k.current.String() }

// Connected lists the keys that the processes connected to the database seal with.
func Connected(db *gorm.DB) (ids []ID, err error) {
	var names []string
	err = db.Raw(`SELECT DISTINCT application_name FROM pg_stat_activity
		WHERE datname = current_database() AND starts_with(application_name, ?)`, sessionPrefix).Scan(&names).Error
	for _, name := range names {
		if id, _ := hex.DecodeString(strings.TrimPrefix(name, sessionPrefix)); len(id) == len(ID{}) {
			ids = append(ids, ID(id))
		}
	}
	return ids, err
}
