// Package privacy holds no code, only the tests of docs/operate/data.md: they plant
// values by every way in, and look for them in the database, the log and the pages.
package privacy
