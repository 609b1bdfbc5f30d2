package e2e

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"tuskfs/e2e/cluster"
)

var userSeeds = flag.Uint64("user-seeds", 1, "seeds to play in each model test of --per-user")

// An actor is a local account, and how Hadoop's client logs in as the same HDFS user: see testdata/Users.java.
type actor struct{ account, how, user string }

func actorsByName(how string) (actors []actor) {
	for _, account := range threeAccounts {
		actors = append(actors, actor{account, how, account})
	}
	return actors
}

// A referee is Hadoop's own client.
type referee struct {
	in        io.Writer
	out       *bufio.Reader
	superuser actor
}

func startReferee(t *testing.T, c *cluster.Cluster, superuser actor) *referee {
	t.Helper()
	cmd := c.Command("java", must(filepath.Abs("testdata/Users.java"))(t))
	in, out := must(cmd.StdinPipe())(t), must(cmd.StdoutPipe())(t)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	check(t, cmd.Start())
	t.Cleanup(func() {
		if err := errors.Join(in.Close(), cmd.Wait()); err != nil {
			t.Errorf("Hadoop's client: %v\n%s", err, &complaints)
		}
	})
	return &referee{in, bufio.NewReader(out), superuser}
}

func (r *referee) call(t *testing.T, who actor, call, path, argument string) string {
	t.Helper()
	must(fmt.Fprintln(r.in, who.how+":"+who.user, call, path, argument))(t)
	return strings.TrimSuffix(must(r.out.ReadString('\n'))(t), "\n")
}

// callMount makes one of the referee's calls on a local path.
func callMount(call, path, argument string) (answer string, err error) {
	write := func(flags int) error {
		file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o666)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(file, argument)
		return errors.Join(err, file.Close())
	}
	switch call {
	case "stat":
		var stat unix.Stat_t
		err = unix.Stat(path, &stat)
		return fmt.Sprintf("%d %o", stat.Size, stat.Mode&0o7777), err
	case "list":
		entries, err := os.ReadDir(path)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return "[" + strings.Join(names, ", ") + "]", err
	case "read", "view":
		text, err := os.ReadFile(path + map[string]string{"view": "@rows=1-1000.txt"}[call])
		return strings.ReplaceAll(string(text), "\n", " "), err
	case "enter":
		err = unix.Faccessat2(unix.AT_FDCWD, path, unix.X_OK, unix.AT_EACCESS)
	case "mkdir":
		err = os.Mkdir(path, 0o777)
	case "create":
		err = write(os.O_CREATE | os.O_EXCL)
	case "append":
		err = write(os.O_APPEND)
	case "remove":
		err = unix.Unlink(path)
	case "rename":
		err = unix.Renameat2(unix.AT_FDCWD, path, unix.AT_FDCWD, argument, unix.RENAME_NOREPLACE)
	case "chmod":
		var mode uint32
		if _, err = fmt.Sscanf(argument, "%o", &mode); err == nil {
			err = unix.Chmod(path, mode)
		}
	}
	return "done", err
}

func verdictOf(answer string, err error) string {
	switch {
	case err == nil:
		return answer
	case errors.Is(err, os.ErrPermission):
		return "denied"
	case errors.Is(err, syscall.ENOENT):
		return "missing"
	case errors.Is(err, syscall.EEXIST):
		return "taken"
	}
	return err.Error()
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// drawCall returns a call, the name that it is made on, and its argument. One that is "by another client" is the
// superuser's. A file's owner may always read it, since an append through the mount takes that right too.
func drawCall(random *rand.Rand, actors []actor) (call, name, argument string, byAnother bool) {
	folder := func() string { return pick(random, "a", "b", "a/c") }
	file := func() string { return pick(random, folder(), folder(), ".") + pick(random, "/x", "/y") }
	someone := func() string { return pick(random, actors...).user }
	name, argument = file(), fmt.Sprint("line", random.Uint32())
	mode := 0o400 | pick(random, 0, 0o200, 0o200) | pick(random, 0, 0o40, 0o60) | pick(random, 0, 4, 6)
	rights, scope := pick(random, "---", "r--", "rw-"), ""
	isFolder := random.IntN(3) == 0
	if isFolder {
		name = folder()
		mode = pick(random, 0o777, 0o777, 0o1777, 0o755, 0o700|random.IntN(0o100), random.IntN(0o1000))
		if rights = pick(random, "---", "r--", "--x", "r-x", "rwx", "rwx"); rights != "--x" {
			scope = pick(random, "", "default:")
		}
	}
	switch byAnother = random.IntN(5) == 0; {
	case byAnother && isFolder:
		call = pick(random, "chmod", "chmod", "chown", "setfacl")
	case byAnother:
		call = pick(random, "chmod", "chown", "setfacl", "create", "append", "remove")
	case isFolder:
		call = pick(random, "stat", "list", "list", "enter", "mkdir", "mkdir", "chmod")
	default:
		call = pick(random, "stat", "read", "view", "view", "create", "create", "append", "remove", "rename", "chmod")
	}
	switch call {
	case "chmod":
		argument = fmt.Sprintf("%o", mode)
	case "chown":
		argument = someone() + ":" + someone()
	case "setfacl":
		argument = scope + pick(random, "user:", "group:") + someone() + ":" + rights
	case "rename":
		argument = file()
	}
	return call, name, argument, byAnother
}

// playUsers makes seeded calls on twin folders, in one through the mount and in the other with Hadoop's client.
func playUsers(t *testing.T, s *site, r *referee, actors []actor) {
	t.Helper()
	const calls = 200
	for _, who := range actors { // for the trash
		s.hdfs.Mkdir(t, "/user/"+who.user)
		s.hdfs.Chown(t, "/user/"+who.user, who.user, who.user)
	}
	for seed := range *userSeeds {
		random, verdicts := rand.New(rand.NewPCG(seed, 16)), map[string]int{}
		mounted, twin := fmt.Sprint("mounted", seed), s.remote(fmt.Sprint("twin", seed))
		for _, top := range []string{s.remote(mounted), twin} {
			for _, folder := range []string{"", "/a", "/b"} {
				s.hdfs.Mkdir(t, top+folder)
				s.hdfs.Chmod(t, top+folder, 0o777)
			}
		}
		var history strings.Builder
		for range calls {
			who := pick(random, actors...)
			call, name, argument, byAnother := drawCall(random, actors)
			under := func(top string) (path, argumentThere string) {
				if call == "rename" {
					return filepath.Join(top, name), filepath.Join(top, argument)
				}
				return filepath.Join(top, name), argument
			}
			var got string
			if byAnother {
				who = r.superuser
				path, argument := under(s.remote(mounted))
				got = r.call(t, who, call, path, argument)
			} else {
				path, argument := under(s.Path(mounted))
				actAs(t, who.account, func() { got = verdictOf(callMount(call, path, argument)) })
			}
			path, argument := under(twin)
			want := r.call(t, who, call, path, argument)
			fmt.Fprintln(&history, who.user, call, name, argument, "->", want)
			if verdicts[want]++; got != want {
				t.Fatalf("seed %d: Hadoop's client gave\n%sbut the mount's last answer was %q", seed, &history, got)
			}
		}
		if verdicts["denied"] == 0 || verdicts["done"] == 0 {
			t.Errorf("seed %d tests little: %v", seed, verdicts)
		}
	}
}

var modelFlags = []string{"--per-user", "--write", "--metadata-ttl=0"}

func TestEachUserGetsHadoopsAnswers(t *testing.T) {
	t.Parallel()
	s := newGateway(t, nil, modelFlags...)
	playUsers(t, s, startReferee(t, s.hdfs, actor{how: "name", user: s.hdfs.Superuser}), actorsByName("name"))
}

func TestPerUserWithKerberos(t *testing.T) {
	t.Parallel()
	needRoot(t)
	c := cluster.Start(t, cluster.Secure,
		"hadoop.proxyuser.hdfs.hosts=*", "hadoop.proxyuser.hdfs.users="+strings.Join(threeAccounts, ","))
	r := startReferee(t, c, actor{how: c.Keytab("hdfs"), user: "hdfs"})
	prepare := func(t *testing.T, flags ...string) *site {
		s := &site{hdfs: c, root: c.TempDir(t)}
		s.daemon = &daemon{Source: c.URL(s.root), Env: c.Env(), Flags: append(flags, modelFlags...)}
		s.put(t, tree{"public": []byte("text")})
		s.put(t, tree{"private": []byte("text")}, cluster.Mode(0o600))
		return s
	}
	t.Run("proxy user", func(t *testing.T) {
		s := prepare(t, "--keytab", c.Keytab("hdfs"))
		s.Start(t)
		playUsers(t, s, r, actorsByName("proxy"))
		s.expectDenied(t, "private")
		c.WebHDFS(t, http.MethodPut, "/", "ENABLEECPOLICY", "ecpolicy=XOR-2-1-1024k")
		c.ErasureCode(t, s.remote("striped"))
		c.Chmod(t, s.remote("striped"), 0o777)
		same(t, "who writes through WebHDFS", s.as(t, strangerAccount, "touch striped/f; stat -c %U striped/f"),
			outcome{Stdout: strangerAccount + "\n"})
		_, err := os.ReadFile(s.Path("public"))
		same(t, "a user whom the daemon may not act for is refused", errors.Is(err, syscall.EACCES), true)
	})
	t.Run("tickets", func(t *testing.T) {
		s, tickets := prepare(t), publicDir(t)
		config := strings.Replace(string(must(os.ReadFile(c.Krb5Config()))(t)),
			"[libdefaults]", "[libdefaults]\ndefault_ccache_name = FILE:"+tickets+"/%{uid}", 1)
		check(t, os.WriteFile(tickets+"/krb5.conf", []byte(config), 0o644))
		s.Env = append(s.Env, "KRB5_CONFIG="+tickets+"/krb5.conf") // The daemon's own ticket is the superuser's.
		s.Start(t)
		kinit := func(account, user string, lifetime time.Duration, suffix string) string {
			uid, gid := idsOf(t, account)
			file := fmt.Sprint(tickets, "/", uid, suffix)
			c.Kinit(t, file, user, lifetime)
			check(t, os.Chown(file, uid, gid))
			return file
		}
		s.testTickets(t, kinit)
		actors := []actor{
			{ownerAccount, c.Keytab("alice"), "alice"}, {strangerAccount, c.Keytab("bob"), "bob"},
			{thirdAccount, c.Keytab("hdfs"), "hdfs"},
		}
		for _, who := range actors {
			kinit(who.account, who.user, time.Hour, "")
		}
		playUsers(t, s, r, actors)
	})
}

func (s *site) testTickets(t *testing.T, kinit func(account, user string, life time.Duration, suffix string) string) {
	t.Helper()
	read := func(account, ticket, name string) string {
		result := s.as(t, account, "KRB5CCNAME="+ticket+" cat "+name)
		return result.Stdout + result.Stderr
	}
	// cd needs a ticket too.
	outside := *s
	outside.daemon = &daemon{Dir: "/"}
	s, mounted := &outside, s
	public, private := mounted.Path("public"), mounted.Path("private")
	denied := func(answer string) bool { return strings.HasSuffix(answer, "Permission denied\n") }

	superusers := kinit(ownerAccount, "hdfs", time.Hour, "-named")
	same(t, "the ticket that KRB5CCNAME names", read(ownerAccount, superusers, private), "text")
	same(t, "no ticket is refused", denied(read(strangerAccount, "", public)), true)
	same(t, "another's ticket is refused", denied(read(strangerAccount, superusers, public)), true)
	if status := s.as(t, strangerAccount, "tuskfs status "+mounted.Dir); !strings.Contains(status.Stdout, "kinit") {
		t.Errorf("the status of a user without a ticket: %+v", status)
	}

	kinit(ownerAccount, "alice", time.Hour, "-named")
	eventually(t, "the new principal counts", func() bool { return denied(read(ownerAccount, superusers, private)) })
	same(t, "what the new principal may read", read(ownerAccount, superusers, public), "text")
	check(t, os.Remove(superusers))
	eventually(t, "kdestroy counts", func() bool { return denied(read(ownerAccount, superusers, public)) })

	short := kinit(strangerAccount, "bob", 2*time.Second, "-short")
	eventually(t, "the ticket has expired", func() bool {
		return strings.HasSuffix(read(strangerAccount, short, public), "Key has expired\n")
	})
}
