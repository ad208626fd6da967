package apptest

import (
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// People are the users of every test, with one role each. Support2 is "Sample support2",
// support2@example.com, and so on. They have no password: As signs them in.
type People struct {
	Support, Support2, Approver, Approver2, Manager, Admin models.User
}

func (a *App) addPeople() {
	a.People = People{
		Support: a.AddUser("support", rules.Support), Support2: a.AddUser("support2", rules.Support),
		Approver: a.AddUser("approver", rules.Approver), Approver2: a.AddUser("approver2", rules.Approver),
		Manager: a.AddUser("manager", rules.Manager), Admin: a.AddUser("admin", rules.Admin),
	}
}

// AddUser adds name@example.com.
func (a *App) AddUser(name string, roles ...rules.Role) models.User {
	a.t.Helper()
	user := models.User{Email: name + "@example.com", Name: "Sample " + name, Roles: roles, CreatedAt: a.Now()}
	require.NoError(a.t, a.DB.Create(&user).Error)
	return user
}
