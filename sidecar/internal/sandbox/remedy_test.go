//go:build linux

package sandbox

import (
	"errors"
	"strings"
	"testing"

	"github.com/sandcar-dev/sandcar/protocol"
)

func TestOnlyALackOfRoomIsBlamedOnTheNumberOfMounts(t *testing.T) {
	for cause, blamed := range map[string]bool{"pin folders: no space left on device": true, "mount /w/a: file name too long": false} {
		if err := layoutError(errors.New(cause)); !strings.Contains(err.Error(), cause) || strings.Contains(protocol.HintOf(err), "fs.mount-max") != blamed {
			t.Errorf("%q gave %#v", cause, err)
		}
	}
}
