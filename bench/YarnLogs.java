import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.logaggregation.ContainerLogsRequest;
import org.apache.hadoop.yarn.logaggregation.filecontroller.tfile.LogAggregationTFileController;

/** Prints an application's aggregated logs as `yarn logs` does. Usage: YarnLogs ROOT USER APPLICATION */
public class YarnLogs {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.set("yarn.nodemanager.remote-app-log-dir", args[0]);
    ContainerLogsRequest request = new ContainerLogsRequest();
    request.setAppOwner(args[1]);
    request.setAppId(ApplicationId.fromString(args[2]));
    request.setBytes(Long.MAX_VALUE);
    LogAggregationTFileController reader = new LogAggregationTFileController();
    reader.initialize(conf, "TFile");
    System.exit(reader.readAggregatedLogs(request, System.out) ? 0 : 1);
  }
}
