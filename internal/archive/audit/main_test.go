package audit

import (
	"testing"

	"github.com/cepd/cepd/internal/testkit/chtest"
)

func TestMain(m *testing.M) { chtest.Main(m) }
