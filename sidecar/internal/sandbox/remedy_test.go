//go:build linux

package sandbox

import (
	"errors"
	"strings"
	"testing"

	"github.com/sandcar-dev/sandcar/protocol"
)

// A session does without a sandbox only after CodeSandboxUnavailable.
func TestTooManyMountsIsNoReasonToRunWithoutASandbox(t *testing.T) {
	for _, c := range []struct {
		cause, hint string
		code        protocol.ErrorCode
	}{
		{"mount /w/a.secret: no space left on device", "fs.mount-max", protocol.CodeLimitExceeded},
		{"pin folders: no space left on device", "fs.mount-max", protocol.CodeLimitExceeded},
		{"mount /w: function not implemented", "Linux 5.12", protocol.CodeSandboxUnavailable},
	} {
		err := setupError(errors.Join(mountError(errors.New(c.cause), 100_001), nil))
		known, ok := errors.AsType[*protocol.Error](err)
		if !ok || known.Code != c.code || !strings.Contains(known.Message, c.cause) || !strings.Contains(known.Hint, c.hint) {
			t.Errorf("%q gave %#v", c.cause, err)
		}
	}
}
