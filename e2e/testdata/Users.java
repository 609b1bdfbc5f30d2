import java.io.*;
import java.nio.charset.StandardCharsets;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.*;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.security.*;

/**
 * Answers lines of "HOW:USER CALL PATH ARGUMENT" with what Hadoop's client gives that user.
 * HOW is name, proxy, or the user's keytab.
 */
public class Users {
  public static void main(String[] args) throws Exception {
    Configuration conf = new org.apache.hadoop.hdfs.HdfsConfiguration();
    UserGroupInformation.setConfiguration(conf);
    Map<String, UserGroupInformation> users = new HashMap<>();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split(" ");
      if (!users.containsKey(words[0])) users.put(words[0], logIn(words[0].split(":")));
      System.out.println(users.get(words[0]).doAs((PrivilegedExceptionAction<String>) () -> {
        try {
          return call((DistributedFileSystem) FileSystem.get(conf), words[1], new Path(words[2]), words[3]);
        } catch (AccessControlException e) {
          return "denied";
        } catch (FileNotFoundException e) {
          return "missing";
        } catch (FileAlreadyExistsException e) {
          return "taken";
        }
      }));
    }
  }

  static UserGroupInformation logIn(String[] who) throws IOException {
    switch (who[0]) {
      case "name": return UserGroupInformation.createRemoteUser(who[1]);
      case "proxy": return UserGroupInformation.createProxyUser(who[1], UserGroupInformation.getLoginUser());
      default: return UserGroupInformation.loginUserFromKeytabAndReturnUGI(who[1], who[0]);
    }
  }

  static String call(DistributedFileSystem fs, String call, Path path, String argument) throws IOException {
    // A POSIX call looks its names up first, and makes no parents.
    if (call.equals("create") || call.equals("mkdir")) {
      requireFree(fs, path);
    } else {
      fs.getFileStatus(path);
    }
    switch (call) {
      case "stat":
        FileStatus status = fs.getFileStatus(path);
        return String.format("%d %o", status.getLen(), status.getPermission().toShort());
      case "list":
        return Arrays.toString(Arrays.stream(fs.listStatus(path)).map(s -> s.getPath().getName()).sorted().toArray());
      case "read":
      case "view":
        try (InputStream file = fs.open(path)) {
          return new String(file.readAllBytes(), StandardCharsets.UTF_8).replace('\n', ' ');
        }
      case "enter": fs.access(path, FsAction.EXECUTE); break;
      case "mkdir": fs.mkdirs(path); break;
      case "create": write(fs.create(path, false), argument); break;
      case "append": write(fs.append(path), argument); break;
      case "remove": fs.delete(path, false); break;
      case "chmod": fs.setPermission(path, new FsPermission(Short.parseShort(argument, 8))); break;
      case "chown": fs.setOwner(path, argument.split(":")[0], argument.split(":")[1]); break;
      case "setfacl": fs.modifyAclEntries(path, AclEntry.parseAclSpec(argument, true)); break;
      case "rename":
        requireFree(fs, new Path(argument));
        fs.rename(path, new Path(argument), Options.Rename.NONE);
        break;
      default: throw new IllegalArgumentException(call);
    }
    return "done";
  }

  static void requireFree(FileSystem fs, Path path) throws IOException {
    fs.getFileStatus(path.getParent());
    if (fs.exists(path)) throw new FileAlreadyExistsException();
  }

  static void write(OutputStream file, String line) throws IOException {
    try (file) {
      file.write((line + "\n").getBytes(StandardCharsets.UTF_8));
    }
  }
}
