package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/test/stack"
)

const stampedEntries = 50

// useStamps keeps some of the entries, and has the backend follow WordPress's stamps.
func (b *bench) useStamps(ctx context.Context) error {
	var kept []entry
	for i, e := range b.entries {
		if i%(len(b.entries)/stampedEntries) == 0 {
			kept = append(kept, e)
		} else if err := b.Client.Delete(ctx, e.query); err != nil {
			return err
		}
	}
	b.entries = kept
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"changes": {"source": "Stamps"}}}`))
	if err := b.Client.Patch(ctx, b.oracle.Backend.DeepCopy(), patch); err != nil {
		return err
	}
	waitCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return errors.Join(stack.WaitFor(waitCtx, func() error {
		for _, replica := range b.Replicas {
			metrics, err := replica.Scrape(ctx)
			if err != nil || metrics.Sum("keepwarm_backend_change_source", "source", string(v1alpha1.SourceStamps)) == 0 {
				return errors.Join(errors.New("a replica does not follow the stamps"), err)
			}
		}
		return nil
	}), b.observer.awaitCalm(ctx))
}

func (b *bench) stamps(ctx context.Context) error {
	fmt.Printf("Stamps, %d entries, saves through WordPress up to 2.5 s apart\n", stampedEntries)
	if err := b.useStamps(ctx); err != nil {
		return err
	}
	php := stack.WordPress{MySQL: b.MySQL.Addr, Redis: b.Redis.Addr}.Command(ctx, stack.Root("hack", "bench", "freshness", "save.php"))
	php.Stderr = os.Stderr
	requests, err := php.StdinPipe()
	if err != nil {
		return err
	}
	output, err := php.StdoutPipe()
	if err != nil {
		return err
	}
	if err := php.Start(); err != nil {
		return err
	}
	defer func() { _ = errors.Join(requests.Close(), php.Wait()) }() // a failure has shown as a missing reply
	replies := bufio.NewScanner(output)
	if !replies.Scan() {
		return errors.New("WordPress did not start")
	}

	e := &editor{bench: b, touched: map[int]bool{}}
	defer b.observer.lookForEffects(ctx, b.keys())()
	t, err := b.during(ctx, func() error {
		for n := range *saves {
			if n%stampedEntries == 0 {
				clear(e.touched) // The lists hold few posts, and these saves showed long ago.
			}
			time.Sleep(time.Duration(300+b.dice.IntN(2200)) * time.Millisecond)
			post, _, err := e.listedPost()
			if err != nil {
				return err
			}
			change := &effect{text: fmt.Sprintf("Save %d.", n), committed: time.Now()}
			e.effects = append(e.effects, change)
			b.observer.expect(change)
			if _, err := fmt.Fprintln(requests, post, change.text); err != nil || !replies.Scan() {
				return errors.Join(errors.New("WordPress did not save"), err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	report("start of a save to the last value it changes", spread(b.observer.delays(e.effects)), "p99 500 ms")
	report("database time of the rebuilds", fmt.Sprintf("%.0f ms for each save", 1000*t.database/float64(*saves)), "")
	report("rebuilds for each save and entry", fmt.Sprintf("%.2f", t.rebuilds/float64(len(e.effects)*stampedEntries)), "")
	return b.reportEnd(ctx, t)
}
