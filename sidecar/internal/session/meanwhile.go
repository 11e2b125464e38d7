//go:build linux

package session

import (
	"fmt"
	"time"

	"github.com/sandcar-dev/sandcar/protocol"
)

// maxMentioned is how many of a command's refusals may be told before its end.
const maxMentioned = 5

// outlived is a refusal after which the command has gone on running.
type outlived protocol.Denial

func (d outlived) Notice() string {
	return fmt.Sprintf("a connection to %s was refused (%s); %s", d.Target, d.Rule, d.Hint)
}

// mentionIfItGoesOn tells a caller at the command line why a package manager, say, has fallen silent for minutes.
func (e *Exec) mentionIfItGoesOn(denial protocol.Denial) {
	const patience = 5 * time.Second
	if denial.Kind != protocol.DenialNetwork || e.caller.Client == nil && !e.session.OneShot {
		return
	}
	time.AfterFunc(patience, func() {
		if !isClosed(e.ended) {
			e.session.clientOf(e.caller).Notify("", outlived(denial))
		}
	})
}
