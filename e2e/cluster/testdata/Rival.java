import java.io.DataInputStream;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;

/**
 * Reads three length-prefixed fields at a time: a path, bytes to append to it, and "true" to recover its lease first.
 * It prints a byte when it is ready, and one after each append: a (appended), r (refused) or f (failed).
 */
public class Rival {
  public static void main(String[] args) throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.set("dfs.client.block.write.replace-datanode-on-failure.policy", "NEVER");
    conf.set("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "50");
    conf.set("dfs.client.block.write.locateFollowingBlock.retries", "8");
    DistributedFileSystem fs = (DistributedFileSystem) FileSystem.newInstance(conf);
    DataInputStream in = new DataInputStream(System.in);
    for (char answer = 'r'; ; ) {
      System.out.print(answer);
      System.out.flush();
      Path path = new Path(new String(field(in)));
      byte[] data = field(in);
      answer = append(fs, path, data, Boolean.parseBoolean(new String(field(in))));
      if (answer == 'f') {
        recover(fs, path);
        fs = (DistributedFileSystem) FileSystem.newInstance(conf); // It forgets the DataNodes that failed.
      }
    }
  }

  static byte[] field(DataInputStream in) throws IOException {
    return in.readNBytes(in.readInt());
  }

  static char append(DistributedFileSystem fs, Path path, byte[] data, boolean seize) throws InterruptedException {
    if (seize) {
      recover(fs, path);
    }
    FSDataOutputStream out;
    try {
      out = fs.append(path);
    } catch (IOException e) {
      return 'r';
    }
    try (out) {
      out.write(data);
    } catch (IOException | IllegalArgumentException e) { // The second is for an exception that suppresses itself.
      return 'f';
    }
    return 'a';
  }

  /** Asks again now and then, since the NameNode does not repeat a recovery that has failed. */
  static void recover(DistributedFileSystem fs, Path path) throws InterruptedException {
    for (int polls = 0; ; polls++, Thread.sleep(20)) {
      try {
        if (polls % 200 == 0 ? fs.recoverLease(path) : fs.isFileClosed(path)) {
          return;
        }
      } catch (IOException e) {
        // The NameNode is restarting.
      }
    }
  }
}
