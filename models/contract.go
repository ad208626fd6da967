package models

import (
	"database/sql"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// The audited actions on destinations. Their subject is its name.
const (
	AuditContractAdded    AuditAction = "contract_added"
	AuditContractChanged  AuditAction = "contract_changed"
	AuditContractRemoved  AuditAction = "contract_removed"
	AuditConnectionTested AuditAction = "connection_tested"
)

// ServedContract holds the settings of a destination that were last published. It outlives the destination.
type ServedContract struct {
	Destination string            `gorm:"primaryKey"`
	Terms       map[string]string `gorm:"serializer:json"`
	// Fingerprint is empty where the current settings lack the destination.
	Fingerprint string
	// Provider is the same for destinations that share their payments.
	Provider string
	Route    rules.Route `gorm:"serializer:json"`
}

// Served is false for a former name.
func (c ServedContract) Served() bool { return c.Fingerprint != "" }

// Settings holds the published settings by destination, former names among them.
type Settings map[string]ServedContract

// CurrentSettings returns those that were last published.
func CurrentSettings(db *gorm.DB) (Settings, error) {
	var served []ServedContract
	err := db.Find(&served).Error
	settings := Settings{}
	for _, contract := range served {
		settings[contract.Destination] = contract
	}
	return settings, err
}

// Around returns the fingerprints of a destination's, and of those that share its payments.
func (s Settings) Around(destination string) map[string]string {
	fingerprints := map[string]string{}
	for name, contract := range s {
		if own, served := s[destination]; served && contract.Provider == own.Provider {
			fingerprints[name] = contract.Fingerprint
		}
	}
	return fingerprints
}

// ServedContractOf returns a blank one for a destination that the current settings lack.
func ServedContractOf(db *gorm.DB, destination string) (served ServedContract, err error) {
	err = db.Where("destination = ? AND fingerprint <> ''", destination).Find(&served).Error
	return served, err
}

// Supersede makes settings the current ones, and reports whether others had superseded them before.
func Supersede(tx *gorm.DB, earlier, served ServedContract) (again bool, err error) {
	found := tx.Exec("DELETE FROM superseded_settings WHERE destination = ? AND fingerprint = ?", served.Destination, served.Fingerprint)
	if found.Error != nil {
		return false, found.Error
	}
	// The lack of a destination counts only if a replica ran with it.
	err = tx.Exec(`INSERT INTO superseded_settings SELECT @name, @earlier
		WHERE @earlier <> '' OR EXISTS (SELECT FROM replicas WHERE NOT jsonb_exists(settings, @name)) ON CONFLICT DO NOTHING`,
		sql.Named("name", served.Destination), sql.Named("earlier", earlier.Fingerprint)).Error
	if err != nil {
		return false, err
	}
	if !served.Served() {
		return found.RowsAffected > 0, tx.Model(&served).Update("fingerprint", "").Error
	}
	if err := tx.Save(&served).Error; err != nil {
		return false, err
	}
	// Up to schema 19 no provider was kept, so a name that went out of use then gets that of its address.
	return found.RowsAffected > 0, tx.Exec("UPDATE served_contracts SET provider = ? WHERE provider = '' AND route->>'address' = ?",
		served.Provider, served.Route.Address).Error
}

// ConnectionResult says how far a connection test got.
type ConnectionResult string

// The results.
const (
	ConnectionRead    ConnectionResult = "read"    // a read was answered as the contract describes
	ConnectionReached ConnectionResult = "reached" // something is there, and no more is known
	ConnectionFailed  ConnectionResult = "failed"
)

// ConnectionTest is a destination's latest.
type ConnectionTest struct {
	Destination string `gorm:"primaryKey"`
	// Terms is the fingerprint of those that it was made under.
	Terms  string
	At     time.Time
	Actor  string
	Result ConnectionResult
	Saw    string
}

// ConnectionTests returns the latest of each destination that has had one.
func ConnectionTests(db *gorm.DB) ([]ConnectionTest, error) {
	return All[ConnectionTest](db)
}

// LatestOpenOutages returns, of each destination and cause, the outage that failed last and still has open work.
func LatestOpenOutages(db *gorm.DB) ([]Outage, error) {
	return All[Outage](db.Select("DISTINCT ON (destination, cause) *").Where("cleared_at IS NULL").
		Order("destination, cause, last_at DESC"))
}
