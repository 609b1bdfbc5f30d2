import java.io.File;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.logaggregation.AggregatedLogFormat.LogKey;
import org.apache.hadoop.yarn.logaggregation.AggregatedLogFormat.LogValue;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileController;
import org.apache.hadoop.yarn.logaggregation.filecontroller.LogAggregationFileControllerContext;
import org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController;
import org.apache.hadoop.yarn.logaggregation.filecontroller.tfile.LogAggregationTFileController;

/**
 * Aggregates logs with a NodeManager's own writers.
 *
 * <p>Usage: Aggregate LOGS OUT STYLE... LOGS holds APPLICATION/CONTAINER/LOG. A style such as tfile-gz, ifile-none or
 * ifile-gz-rolling writes OUT/STYLE/APPLICATION/node_8041. A rolling one aggregates one container in each round.
 */
public class Aggregate {
  public static void main(String[] args) throws Exception {
    for (String style : Arrays.copyOfRange(args, 2, args.length)) {
      for (File application : new File(args[0]).listFiles()) {
        aggregate(application, new Path(args[1], style), style.split("-"));
      }
    }
  }

  static void aggregate(File application, Path out, String[] style) throws Exception {
    Configuration conf = new Configuration();
    conf.set("yarn.nodemanager.remote-app-log-dir", out.toString());
    conf.set("yarn.nodemanager.log-aggregation.compression-type", style[1]);
    conf.set("fs.AbstractFileSystem.file.impl", "org.apache.hadoop.fs.local.RawLocalFs"); // which can append
    boolean rolling = style.length > 2;
    LogAggregationFileController writer =
        style[0].equals("tfile") ? new LogAggregationTFileController() : new LogAggregationIndexedFileController();
    writer.initialize(conf, style[0]);

    Path file = new Path(new Path(out, application.getName()), "node_8041");
    file.getFileSystem(conf).mkdirs(file.getParent());
    UserGroupInformation user = UserGroupInformation.createRemoteUser("ada");
    LogAggregationFileControllerContext context = new LogAggregationFileControllerContext(
        file, file.suffix(".tmp"), rolling, rolling ? 1 : 0, ApplicationId.fromString(application.getName()),
        new HashMap<>(Map.of(ApplicationAccessType.VIEW_APP, "ada")), NodeId.fromString("node:8041"), user);
    context.setUploadedLogsInThisCycle(true);

    String[] containers = application.list();
    Arrays.sort(containers);
    for (int i = 0; i < containers.length; i++) {
      if (rolling || i == 0) {
        writer.initializeWriter(context);
      }
      ContainerId id = ContainerId.fromString(containers[i]);
      writer.write(new LogKey(id), new LogValue(List.of(application.getParent()), id, "ada"));
      if (rolling || i == containers.length - 1) {
        writer.postWrite(context);
        writer.closeWriter();
      }
    }
  }
}
