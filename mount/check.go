package mount

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	device   = "/dev/fuse"
	fuseConf = "/etc/fuse.conf"
)

var userAllowOther = regexp.MustCompile(`(?m)^\s*user_allow_other\s*(#.*)?$`)

// forbidsOthers tells whether fusermount would refuse an ordinary user's allow_other.
func forbidsOthers() bool {
	conf, err := os.ReadFile(fuseConf)
	return !errors.Is(err, os.ErrPermission) && !userAllowOther.Match(conf)
}

// CheckFUSE tells what keeps this user from mounting anything.
func CheckFUSE() error {
	dev, err := os.OpenFile(device, os.O_RDWR, 0)
	switch {
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("you may not use %[1]s; as root, run: chmod 666 %[1]s", device)
	case err != nil:
		return fmt.Errorf("there is no FUSE device (%w); run modprobe fuse, or start the container with --device %s",
			err, device)
	}
	defer dev.Close()
	if os.Geteuid() != 0 {
		_, err = fusermount()
	}
	return err
}

// fusermount finds the program that mounts for an ordinary user, also without a PATH.
func fusermount() (string, error) {
	for _, name := range []string{"fusermount3", "/bin/fusermount3", "fusermount", "/bin/fusermount"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("fusermount3 is missing; install the package fuse3")
}

// Check tells what keeps dir from being mounted on, with or without Options.AllowOther.
func Check(dir string, allowOther bool) error {
	info, err := os.Stat(dir)
	switch mounted := Mounted(dir); {
	case errors.Is(err, syscall.ENOTCONN) || mounted && isDead(dir):
		return fmt.Errorf("%[1]s is a dead earlier mount; run: tuskfs unmount %[1]s", dir)
	case mounted:
		return fmt.Errorf("%[1]s is already mounted; choose another folder, or run: tuskfs unmount %[1]s", dir)
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%[1]s does not exist; run: mkdir -p %[1]s", dir)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder; mount on an empty folder", dir)
	case os.Geteuid() != 0 && unix.Access(dir, unix.W_OK) != nil: // fusermount's rule
		return fmt.Errorf("you may not write to %s; mount on a folder that you own", dir)
	}
	if err := CheckFUSE(); err != nil {
		return err
	}
	if allowOther && os.Geteuid() != 0 && forbidsOthers() {
		return fmt.Errorf("--allow-other and --per-user need the line user_allow_other in %s; ask root to add it", fuseConf)
	}
	return nil
}

// SeesAllCallers tells whether this process is in the first PID namespace. Callers from outside another have pid 0.
func SeesAllCallers() bool {
	const firstNamespace = "pid:[4026531836]" // PROC_PID_INIT_INO
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return namespace == firstNamespace
}

// isDead tells whether a mount's daemon has gone. Unlike stat, the status file is never answered from a cache.
func isDead(dir string) bool {
	_, err := ReadStatus(dir)
	return errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED)
}
