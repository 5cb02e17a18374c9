// Command rebuild times whole rebuilds, from args to bytes, beside WordPress on the same server.
package main

import (
	"context"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/hack/measure"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/conformance"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
)

var (
	servers = flag.String("server", "mysql,mariadb", "the servers to start, or the host:port of one that has a site in the database wordpress")
	seed    = flag.Uint64("seed", 1, "the seed of the site and of the generated cases")
	scale   = flag.Float64("scale", 1, "the site's size, as a multiple of the reference site's")
	only    = flag.String("cases", "", "a regular expression for the cases to run, which are named like everyday/search")
	verbose = flag.Bool("v", false, "print each case, and not only those over the bound")
	showSQL = flag.Bool("sql", false, "print the statements of each case that is printed")
)

// sets are the files of cases. The targets are stated for the first two together.
var sets = [][]string{{"everyday", "queries"}, {"variety"}, {"sites"}, {"adverse"}}

// generatedCases is how many more are drawn from the seed.
const generatedCases = 100

func main() {
	measure.Main(func(ctx context.Context) error {
		for server := range strings.SplitSeq(*servers, ",") {
			if err := benchServer(ctx, server); err != nil {
				return err
			}
		}
		return nil
	})
}

func benchServer(ctx context.Context, server string) error {
	address := server
	if flavor, ok := map[string]database.Flavor{"mysql": database.MySQL, "mariadb": database.MariaDB}[server]; ok {
		// As on a well-run site, the data fits in memory.
		started, err := stack.StartMySQL(ctx, flavor, "--skip-log-bin", fmt.Sprintf("--innodb-buffer-pool-size=%.0fM", 256+256**scale))
		if err != nil {
			return err
		}
		defer started.Stop()
		if err := site.Load(ctx, started.DB, site.Options{Seed: *seed, Scale: *scale}); err != nil {
			return err
		}
		address = started.Addr
	}
	b, err := newBench(ctx, address)
	if err != nil {
		return err
	}
	defer b.close()

	fmt.Printf("%s, WordPress %s, seed %d, scale %g\n", server, b.judge.Version, *seed, *scale)
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	run := func(name string, cases []conformance.Case) error {
		return b.measureAll(ctx, name, slices.DeleteFunc(cases, func(c conformance.Case) bool {
			return c.Refused != "" || c.Has("too-slow-for-wordpress") || !wanted.MatchString(c.File+"/"+c.ID)
		}))
	}
	for _, files := range sets {
		cases, err := conformance.Cases(files...)
		if err == nil {
			err = run(strings.Join(files, " and "), cases)
		}
		if err != nil {
			return err
		}
	}
	return run("generated", conformance.Generated(*seed, generatedCases))
}
