package e2e

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"tuskfs/decoders/formattest"
	"tuskfs/e2e/cluster"
)

// freshMachine starts an isolated script. It takes Java, the checkout and the test's own tuskfs out of reach,
// and keeps what is installed to the script's namespace.
const freshMachine = `
	checkout=$1 source=$2; shift 2
	mkdir layers mnt; mount -t tmpfs none layers
	for dir in usr etc var; do
		mkdir layers/$dir{,.work}
		mount -t overlay none /$dir -o "lowerdir=/$dir,upperdir=$PWD/layers/$dir,workdir=$PWD/layers/$dir.work"
	done
	for dir in /usr/lib/jvm "$checkout"; do [ ! -d "$dir" ] || mount -t tmpfs none "$dir"; done
	export PATH=/usr/sbin:/usr/bin TMPDIR=$PWD
	unset JAVA_HOME CLASSPATH
	rm -f /usr/bin/java /usr/bin/tuskfs
	trap 'umount -l mnt tuskfs-demo 2>/dev/null || true' EXIT
	must_fail() { if "$@"; then echo "succeeded: $*" >&2; exit 1; fi; }
	use() {
		as_nobody tuskfs demo
		as_nobody tuskfs unmount tuskfs-demo
		tuskfs mount "$source" mnt
		cat mnt/part.jsonl
		tuskfs unmount mnt
	}
`

// useThePackage also tries fstab lines and the systemd unit's command, with the little that those get.
const useThePackage = `
	dpkg --no-triggers --install "$1" >/dev/null
	use
	MANWIDTH=200 man --warnings tuskfs 2>warnings | grep -e "^ *--" -e "^   tuskfs"; must_fail grep . warnings
	bash -c '. /usr/share/bash-completion/completions/tuskfs && complete -p tuskfs'
	! command -v systemd-analyze || systemd-analyze verify tuskfs@test.service

	options() { findmnt -no OPTIONS mnt | sed "s/,relatime.*//"; }
	for type in tuskfs fuse.tuskfs; do
		options=defaults,_netdev,nofail,noauto,x-systemd.automount,x-systemd.idle-timeout=60,allow_other,user=dora
		echo "$source $PWD/mnt $type $options,cache_memory=64MiB 0 0" >/etc/fstab
		env -i /usr/bin/mount --fake "$PWD/mnt"
		must_fail findmnt mnt
		env -i /usr/bin/mount "$PWD/mnt"
		tuskfs cat "$source/part.jsonl" | as_nobody cmp - mnt/part.jsonl
		echo "$type $(options) $(tuskfs status --json mnt | jq -c '[.user, .cache.memory_limit]')"
		umount mnt
	done
	for options in write ro,write user; do
		env -i /usr/bin/mount -t tuskfs -o $options "$source" "$PWD/mnt"
		echo "$options gives $(options)"
		tuskfs unmount mnt
	done

	printf 'SOURCE=%s\nDIR=%s\nOPTIONS="--user unit"\n' "$source" "$PWD/mnt" >/etc/tuskfs/test.conf
	start=$(sed -n 's/%C/\/var\/cache/; s/^ExecStart=//p' /usr/lib/systemd/system/tuskfs@.service)
	env -i /bin/sh -c ". /etc/tuskfs/test.conf; exec $start" &
	until findmnt mnt >/dev/null; do kill -0 $!; sleep 0.1; done
	tuskfs status mnt | grep -x 'user *unit'
	kill $!; wait $!
	must_fail findmnt mnt

	rm /etc/tuskfs/test.conf
	dpkg --no-triggers --purge tuskfs >/dev/null
	echo "left: $(find layers/{usr,etc} -name '*tuskfs*' ! -type c)."`

func TestInstall(t *testing.T) {
	t.Parallel()
	c, data := cluster.Shared(t), newSpecimen(52, 3)
	needRoot(t)
	needPrograms(t, "git", "goreleaser", "dpkg", "man", "jq")
	source, work, checkout := c.TempDir(t), publicDir(t), formattest.Root(t)
	c.Put(t, source+"/part", data.source)

	// Both builds have the release's settings, so that they share Go's cache. Only this machine's kind is built.
	build := shell(t, work, `
		mkdir origin; tar -C "$1" -c --exclude={.git,testdata,./dist,./build,.*_cache} . | tar -x --no-same-owner -C origin
		sed -i "s/goarch: .*/goarch: [$2]/" origin/.goreleaser.yaml
		git -C origin init --quiet; git -C origin add .
		git -C origin -c user.name=test -c user.email=test commit --quiet --message test
		git clone --quiet "file://$PWD/origin" clone
		(cd clone; GOBIN=$OLDPWD/bin CGO_ENABLED=0 go install -trimpath ./cmd/tuskfs; goreleaser release --snapshot)
		mv clone/dist/*.{deb,rpm} .; mv clone/dist/*/tuskfs released; rm -rf origin clone`, checkout, runtime.GOARCH)
	build.Env = append(build.Env, "GOCACHE="+goCache(t))
	succeedWithin(t, build, 4*patience) // It compiles all of tuskfs, beside the other tests.
	released := must(elf.Open(filepath.Join(work, "released")))(t)
	defer released.Close()
	same(t, "the binary is static", released.Section(".interp") == nil, true)

	onFreshMachine := func(t *testing.T, script, argument string) string {
		output := succeed(t, isolated(t, publicDir(t), freshMachine+script, checkout, c.URL(source), argument))
		checkTour(t, output)
		mentions(t, output, string(data.view))
		return output
	}
	t.Run("go install", func(t *testing.T) {
		onFreshMachine(t, `PATH=$1:$PATH; use`, filepath.Join(work, "bin"))
	})
	t.Run("deb", func(t *testing.T) {
		output := onFreshMachine(t, useThePackage, must(filepath.Glob(work + "/*.deb"))(t)[0])
		const mounted = `tuskfs ro,nosuid,nodev ["dora",67108864]`
		mentions(t, output,
			"\n"+mounted, "fuse."+mounted, "\nwrite gives rw,", "ro,write gives ro,", "user gives ro,nosuid,nodev,noexec",
			"--cache-memory SIZE", "tuskfs splits", "__start_tuskfs", "left: .")
	})
}

// goCache returns the developer's build cache, which a command's own XDG_CACHE_HOME would hide.
func goCache(t *testing.T) string {
	cmd := command(t, "go", "env", "GOCACHE")
	cmd.Env = os.Environ()
	return strings.TrimSpace(succeed(t, cmd))
}
