//go:build linux

// Package scan copies what is new in a workspace into a pack, and names the whole by one hash.
// Events only tell it where to look: without them, a stat of each file gives the same answer.
package scan

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sandcar-dev/sandcar/sidecar/internal/checkpoint/objects"
	"github.com/sandcar-dev/sandcar/sidecar/internal/checkpoint/tree"
	"github.com/sandcar-dev/sandcar/sidecar/internal/crew"
	"github.com/sandcar-dev/sandcar/sidecar/internal/watcher"
)

// The limits of a checkpoint.
const (
	MaxFileBytes    = 64 << 20
	MaxGitFileBytes = 4 << 30
	MaxNewBytes     = 16 << 30
	MaxEntries      = 2_000_000
)

// watchFrom is the number of files at which watching costs a single command less than a second pass does.
const watchFrom = 8000

// Secrets tells what must never be copied. Paths are absolute. A file is judged by its content too, if that matters.
type Secrets interface {
	Withholds(path string, byPathAlone bool, content func() []byte) bool
}

// Options steer one scan.
type Options struct {
	Secrets Secrets
	// LogFiles count as absent.
	LogFiles []string
	// Thorough trusts no event.
	Thorough bool
	// Progress is called for each file that is read, from any goroutine, with the bytes done and due.
	Progress func(done, total int64)
}

// Scanner remembers a workspace between scans. It is not safe for concurrent use.
type Scanner struct {
	workspace, cachePath string
	pack                 *objects.Pack
	lasting              bool
	root                 *folder
	feed                 *watcher.Feed[*folder]
	// The remembered hashes name objects in this generation of the pack, up to this size.
	generation uint64
	packSize   int64
	// unsaved is true if the cache on disk is behind.
	unsaved bool
	// revisit holds the folders in which something can change with no event.
	revisit []*folder
}

// New returns a scanner that has not looked yet. lasting says that many scans will follow.
func New(workspace, cachePath string, pack *objects.Pack, lasting bool) *Scanner {
	return &Scanner{workspace: workspace, cachePath: cachePath, pack: pack, lasting: lasting}
}

func workers() int { return min(runtime.GOMAXPROCS(0), 16) }

// pass is one walk over the folders that may have changed.
type pass struct {
	Options
	ctx     context.Context
	scanner *Scanner
	started time.Time
	crew    *crew.Crew
	entries atomic.Int64
	// altered is set if there is anything new to remember, and relinked if a file with several names is new or has changed.
	altered, relinked atomic.Bool

	mu      sync.Mutex
	jobs    []job
	revisit []*folder
	err     error
}

// Scan returns the workspace's root as it is now, with all of it committed to the pack, and whether the pack grew.
func (s *Scanner) Scan(ctx context.Context, options Options) (root tree.Hash, grown bool, err error) {
	watch := s.lasting
	if s.root == nil {
		watch = s.load() >= watchFrom || watch
	}
	remembers := s.root.entry.Kind == tree.Dir
	err = s.scan(ctx, options, watch)
	if errors.Is(err, ErrTooLarge) && remembers {
		// A folder that was covered before it became ignored may be what has grown.
		s.pack.Abort()
		s.Close()
		s.root = &folder{}
		err = s.scan(ctx, options, s.lasting)
	}
	if err == nil {
		grown, err = s.pack.Commit()
	}
	if err != nil {
		s.pack.Abort()
		s.Close()
		return root, false, err
	}
	s.generation, s.packSize = s.pack.Generation(), s.pack.Size()
	return s.root.entry.Hash, grown, nil
}

func (s *Scanner) scan(ctx context.Context, options Options, watch bool) error {
	if s.generation != s.pack.Generation() || s.packSize > s.pack.Size() {
		s.root.forgetMissing(s.pack.Has)
		options.Thorough = true
	}
	if !s.feed.Drain((*folder).touch) {
		if options.Thorough = true; watch || s.feed != nil {
			s.feed.Close()
			s.feed = watcher.NewFeed[*folder](s.workspace)
		}
	}
	for _, f := range s.revisit {
		f.markDirty()
	}
	if !options.Thorough && !s.root.pending {
		return nil
	}
	relinked, err := s.walk(ctx, options)
	if err == nil && relinked && !options.Thorough {
		// The file's other names got no event.
		options.Thorough = true
		_, err = s.walk(ctx, options)
	}
	return err
}

func (s *Scanner) walk(ctx context.Context, options Options) (relinked bool, err error) {
	p := &pass{Options: options, ctx: ctx, scanner: s, started: time.Now(), crew: crew.New(workers())}
	p.crew.Run(func() { p.visit(s.root, "", surroundings{}, options.Thorough) })
	if p.err == nil && s.root.entry.Kind != tree.Dir {
		p.err = fmt.Errorf("%s cannot be read, or is hidden", s.workspace)
	}
	if p.err == nil {
		p.copyFiles()
	}
	if p.err == nil {
		p.err = p.seal(s.root)
	}
	s.revisit, s.unsaved = p.revisit, s.unsaved || p.altered.Load()
	return p.relinked.Load(), p.err
}

func (p *pass) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = err
	}
}

// seal stores the listing of each folder that has changed, from the bottom up.
func (p *pass) seal(f *folder) (err error) {
	if f.pending = false; f.entry.Kind != tree.Dir {
		return nil
	}
	for i := range f.items {
		if it := &f.items[i]; it.folder != nil && it.folder.pending {
			if err := p.seal(it.folder); err != nil {
				return err
			}
			it.folder.entry.Name = it.Name
			f.changed, it.Entry = f.changed || it.Entry != it.folder.entry, it.folder.entry
		}
	}
	if !f.changed {
		return nil
	}
	var listing []byte
	for i := range f.items {
		if f.items[i].Kind != tree.Absent {
			listing = f.items[i].Append(listing)
		}
	}
	p.altered.Store(true)
	f.changed = false
	f.entry.Hash, err = p.scanner.pack.Put(listing)
	return err
}

// Close forgets the workspace, and stops watching it.
func (s *Scanner) Close() {
	s.feed.Close()
	s.feed, s.root, s.revisit, s.unsaved = nil, nil, nil, false
}
