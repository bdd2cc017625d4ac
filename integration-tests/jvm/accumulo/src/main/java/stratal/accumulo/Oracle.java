package stratal.accumulo;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.accumulo.core.client.IteratorSetting;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.rfile.RFile;
import org.apache.accumulo.core.client.rfile.RFileWriter;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.iterators.user.VersioningIterator;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.Text;

/**
 * Answers requests with Accumulo's own reader and writer. A request is a line of tab-separated
 * words, with byte strings in hex, and its answer ends with an empty line.
 *
 * <pre>
 * open cached|uncached raw|AUTHORIZATION,... FILE...   opens a scanner
 * scan START END VERSIONS FAMILY[:QUALIFIER]...        a bound is "-", "[KEY" or "(KEY"
 * copy FILE PROPERTY=VALUE...                          writes what the scanner holds
 * </pre>
 */
public final class Oracle {
  /** The family that a copy keeps in a named locality group. */
  private static final Text GROUPED_FAMILY = new Text("fam");

  private final FileSystem files = LocalFiles.open();
  private final PrintWriter out = new PrintWriter(System.out);
  private Scanner scanner;

  private Oracle() throws IOException {}

  public static void main(String[] args) throws IOException {
    Oracle oracle = new Oracle();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null;) {
      oracle.answer(Arrays.asList(line.split("\t", -1)));
    }
  }

  private void answer(List<String> words) throws IOException {
    switch (words.get(0)) {
      case "open" -> open(words.get(1), words.get(2), words.subList(3, words.size()));
      case "scan" -> scan(range(words.get(1), words.get(2)), Integer.parseInt(words.get(3)),
          words.subList(4, words.size()));
      case "copy" -> copy(words.get(1), words.subList(2, words.size()));
      default -> throw new IllegalArgumentException(words.get(0));
    }
    out.println();
    out.flush();
  }

  private void open(String caching, String authorizations, List<String> paths) {
    if (scanner != null) {
      scanner.close();
    }
    var options = RFile.newScanner().from(paths.toArray(String[]::new)).withFileSystem(files);
    if (caching.equals("cached")) {
      options.withDataCache(16 << 20).withIndexCache(16 << 20);
    }
    if (authorizations.equals("raw")) {
      options.withoutSystemIterators();
    } else {
      options.withAuthorizations(new Authorizations(Arrays.stream(authorizations.split(","))
          .filter(label -> !label.isEmpty()).map(Lines::bytes).toList()));
    }
    scanner = options.build();
  }

  private static Range range(String start, String end) {
    return new Range(bound(start), !start.startsWith("("), bound(end), !end.startsWith("("));
  }

  private static Key bound(String word) {
    return word.equals("-") ? null : Lines.parseKey(word.substring(1));
  }

  /** A limit of 0 versions means none. */
  private void scan(Range range, int versions, List<String> columns) {
    scanner.setRange(range);
    scanner.clearColumns();
    for (String column : columns) {
      List<Text> part =
          Arrays.stream(column.split(":", -1)).map(hex -> new Text(Lines.bytes(hex))).toList();
      if (part.size() == 1) {
        scanner.fetchColumnFamily(part.get(0));
      } else {
        scanner.fetchColumn(part.get(0), part.get(1));
      }
    }
    scanner.clearScanIterators();
    if (versions > 0) {
      IteratorSetting limit = new IteratorSetting(20, VersioningIterator.class);
      VersioningIterator.setMaxVersions(limit, versions);
      scanner.addScanIterator(limit);
    }
    scanner.forEach(entry -> out.println(Lines.format(entry)));
  }

  private void copy(String path, List<String> properties) throws IOException {
    List<Map.Entry<Key, Value>> grouped = new ArrayList<>();
    List<Map.Entry<Key, Value>> rest = new ArrayList<>();
    scanner.setRange(new Range());
    scanner.forEach((key, value) -> (key.compareColumnFamily(GROUPED_FAMILY) == 0 ? grouped : rest)
        .add(Map.entry(new Key(key), new Value(value))));
    var settings = properties.stream().map(text -> text.split("="))
        .map(pair -> Map.entry(pair[0], pair[1])).toList();
    try (RFileWriter writer =
        RFile.newWriter().to(path).withFileSystem(files).withTableProperties(settings).build()) {
      writer.startNewLocalityGroup("one", GROUPED_FAMILY.toString());
      writer.append(grouped);
      writer.startDefaultLocalityGroup();
      writer.append(rest);
    }
  }
}
