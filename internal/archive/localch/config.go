package localch

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/cepd/cepd/internal/access/private"
)

const accessFile = "access.json"

// access is how to reach the engine of one folder. It outlives the engine, so
// that a saved DSN keeps working.
type access struct {
	Version         int    `json:"v"`
	Port            int    `json:"port"`
	DaemonPassword  string `json:"daemon_password"`
	AuditorPassword string `json:"auditor_password"`
}

func (a access) address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(a.Port)) }

func (a access) daemonDSN() string {
	return "clickhouse://cepd:" + a.DaemonPassword + "@" + a.address() + "/cepd"
}

func (a access) auditorDSN() string {
	return "clickhouse://auditor:" + a.AuditorPassword + "@" + a.address() + "/cepd"
}

func readAccess(dir string) (access, error) {
	var a access
	path := filepath.Join(dir, accessFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return a, err
	}
	if err := json.Unmarshal(data, &a); err != nil {
		return a, fmt.Errorf("%s is damaged (delete it to get new passwords): %w", path, err)
	}
	return a, nil
}

// configure writes the engine's files, keeping the passwords and, if it is free, the port.
func configure(dir string) (access, error) {
	a, err := readAccess(dir)
	if errors.Is(err, fs.ErrNotExist) {
		a, err = access{Version: 1, DaemonPassword: rand.Text(), AuditorPassword: rand.Text()}, nil
	}
	if err != nil {
		return a, err
	}
	listener, err := net.Listen("tcp", a.address())
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return a, err
	}
	a.Port = listener.Addr().(*net.TCPAddr).Port
	saved, err := json.Marshal(a)
	users := fmt.Sprintf(usersXML, sha256.Sum256([]byte(a.DaemonPassword)), sha256.Sum256([]byte(a.AuditorPassword)))
	return a, errors.Join(err, listener.Close(),
		replaceFile(filepath.Join(dir, "config.xml"), configXML),
		replaceFile(filepath.Join(dir, "users.xml"), users),
		replaceFile(filepath.Join(dir, accessFile), string(saved)))
}

// replaceFile writes only what changed, so that an audit still starts on a full disk.
func replaceFile(path, text string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == text {
		return nil
	}
	return private.WriteFile(path, []byte(text))
}

// The engine shares a machine with the daemon, so its caches and pools are small.
const configXML = `<clickhouse>
  <users_config>users.xml</users_config>
  <timezone>UTC</timezone>
  <mark_cache_size>134217728</mark_cache_size>
  <max_server_memory_usage_to_ram_ratio>0.5</max_server_memory_usage_to_ram_ratio>
  <background_schedule_pool_size>8</background_schedule_pool_size>
  <merge_tree><old_parts_lifetime>30</old_parts_lifetime></merge_tree>
</clickhouse>
`

// chDB runs its own query as the user default, who must have an empty password.
// That query holds the one session allowed, so nobody else can log in under the name.
const usersXML = `<clickhouse>
  <profiles>
    <default/>
    <engine><max_sessions_for_user>1</max_sessions_for_user></engine>
    <auditor><readonly>2</readonly></auditor>
  </profiles>
  <users>
    <default>
      <password></password>
      <profile>engine</profile>
      <networks><ip>127.0.0.1</ip></networks>
      <grants>
        <query>GRANT SYSTEM LISTEN ON *.*</query>
        <query>GRANT SELECT ON system.numbers</query>
      </grants>
    </default>
    <cepd>
      <password_sha256_hex>%x</password_sha256_hex>
      <profile>default</profile>
      <networks><ip>127.0.0.1</ip></networks>
      <grants>
        <query>GRANT ALL ON cepd.*</query>
        <query>GRANT TABLE ENGINE ON *</query>
      </grants>
    </cepd>
    <auditor>
      <password_sha256_hex>%x</password_sha256_hex>
      <profile>auditor</profile>
      <networks><ip>127.0.0.1</ip></networks>
      <grants>
        <query>GRANT SELECT, SHOW ON cepd.*</query>
        <query>GRANT SELECT ON system.parts</query>
      </grants>
    </auditor>
  </users>
</clickhouse>
`
