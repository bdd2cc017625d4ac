package stratal.accumulo;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.admin.NewTableConfiguration;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.conf.Property;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.accumulo.minicluster.MiniAccumuloCluster;
import org.apache.accumulo.minicluster.MiniAccumuloConfig;
import org.apache.hadoop.io.Text;

/**
 * Bulk-imports a folder of RFiles into a new cluster on loopback, and prints the table twice with
 * an empty line between: as imported, and after Accumulo has compacted it.
 *
 * <pre>BulkImport EMPTY_FOLDER_FOR_THE_CLUSTER FILES_FOLDER AUTHORIZATION,... [SPLIT_IN_HEX]...</pre>
 */
public final class BulkImport {
  private static final String TABLE = "imported";
  private static final String LOOPBACK = "127.0.0.1";

  private BulkImport() {}

  public static void main(String[] args) throws Exception {
    String password = UUID.randomUUID().toString();
    MiniAccumuloConfig config = new MiniAccumuloConfig(new File(args[0]), password)
        .setNumTservers(1)
        .setZooKeeperPort(freePort())
        .setZooKeeperStartupTime(120_000)
        .setSiteConfig(Map.of(
            Property.GENERAL_MICROMETER_ENABLED.getKey(), "false",
            Property.RPC_PROCESS_BIND_ADDRESS.getKey(), LOOPBACK,
            Property.RPC_PROCESS_ADVERTISE_ADDRESS.getKey(), LOOPBACK));
    Authorizations authorizations = new Authorizations(args[2].split(","));
    TreeSet<Text> splits = new TreeSet<>();
    Arrays.stream(args).skip(3).forEach(hex -> splits.add(new Text(Lines.bytes(hex))));

    try (MiniAccumuloCluster cluster = new MiniAccumuloCluster(config)) {
      cluster.start();
      try (AccumuloClient client =
          cluster.createAccumuloClient("root", new PasswordToken(password))) {
        client.securityOperations().changeUserAuthorizations("root", authorizations);
        NewTableConfiguration table = new NewTableConfiguration();
        client.tableOperations().create(TABLE, splits.isEmpty() ? table : table.withSplits(splits));
        client.tableOperations().importDirectory(args[1]).to(TABLE).load();

        PrintWriter out = new PrintWriter(System.out);
        print(client, authorizations, out);
        out.println();
        client.tableOperations().compact(TABLE, null, null, true, true);
        print(client, authorizations, out);
        out.flush();
      }
    }
  }

  /** The cluster binds ZooKeeper to loopback, but would look for its port on every interface. */
  private static int freePort() throws IOException {
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
      return probe.getLocalPort();
    }
  }

  private static void print(AccumuloClient client, Authorizations authorizations, PrintWriter out)
      throws Exception {
    try (Scanner scanner = client.createScanner(TABLE, authorizations)) {
      scanner.forEach(entry -> out.println(Lines.format(entry)));
    }
  }
}
