package stratal.accumulo;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.accumulo.core.Constants;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.rfile.RFileWriter;
import org.apache.accumulo.core.conf.ConfigurationCopy;
import org.apache.accumulo.core.conf.DefaultConfiguration;
import org.apache.accumulo.core.conf.Property;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.file.blockfile.cache.impl.BlockCacheConfiguration;
import org.apache.accumulo.core.file.blockfile.cache.lru.LruBlockCacheManager;
import org.apache.accumulo.core.file.blockfile.impl.BasicCacheProvider;
import org.apache.accumulo.core.file.blockfile.impl.CachableBlockFile.CachableBuilder;
import org.apache.accumulo.core.file.blockfile.impl.CacheProvider;
import org.apache.accumulo.core.file.rfile.RFile;
import org.apache.accumulo.core.spi.cache.CacheType;
import org.apache.accumulo.core.spi.crypto.NoCryptoServiceFactory;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Accumulo's side of the {@code rfile} benchmark. Each request gets one line in reply; for the
 * timed ones that is nanoseconds and a digest of the cells seen.
 *
 * <pre>
 * load FILE                   takes the cells to write from an RFile
 * write FILE CODEC
 * scan FILE
 * seek FILE ROWS CACHE_BYTES  ROWS lists the rows to read; a cache is first warmed
 * </pre>
 */
public final class Bench {
  private final FileSystem files = LocalFiles.open();
  private final List<Key> keys = new ArrayList<>();
  private final List<Value> values = new ArrayList<>();
  private long started;

  private Bench() throws IOException {}

  public static void main(String[] args) throws IOException {
    Bench bench = new Bench();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null;) {
      String[] word = line.split("\t");
      System.out.println(switch (word[0]) {
        case "load" -> bench.load(word[1]);
        case "write" -> bench.write(word[1], word[2]);
        case "scan" -> bench.scan(word[1]);
        case "seek" -> bench.seek(word[1], word[2], Long.parseLong(word[3]));
        default -> throw new IllegalArgumentException(line);
      });
    }
  }

  private Scanner scanner(String path) {
    return org.apache.accumulo.core.client.rfile.RFile.newScanner().from(path)
        .withFileSystem(files).build();
  }

  private String load(String path) {
    try (Scanner scanner = scanner(path)) {
      scanner.forEach((key, value) -> {
        keys.add(key);
        values.add(new Value(value));
      });
    }
    // So that no timed round pays for moving the input to the old generation.
    System.gc();
    return Constants.VERSION;
  }

  /** Writes to a stream, since Accumulo syncs a file that it has opened by name. */
  private String write(String path, String codec) throws IOException {
    started = System.nanoTime();
    try (RFileWriter writer = org.apache.accumulo.core.client.rfile.RFile.newWriter()
        .to(new BufferedOutputStream(new FileOutputStream(path), 256 << 10))
        .withTableProperties(Map.of(Property.TABLE_FILE_COMPRESSION_TYPE.getKey(), codec))
        .build()) {
      for (int cell = 0; cell < keys.size(); cell++) {
        writer.append(keys.get(cell), values.get(cell));
      }
    }
    return reply(keys.size());
  }

  private String scan(String path) {
    started = System.nanoTime();
    long digest = 0;
    try (Scanner scanner = scanner(path)) {
      for (Map.Entry<Key, Value> cell : scanner) {
        digest = fold(digest, cell.getKey(), cell.getValue());
      }
    }
    return reply(digest);
  }

  /** Uses the internal reader, which is several times quicker at this than the public scanner. */
  private String seek(String path, String rowsPath, long cacheBytes) throws IOException {
    List<String> rows = Files.readAllLines(java.nio.file.Path.of(rowsPath));
    ConfigurationCopy settings = new ConfigurationCopy(DefaultConfiguration.getInstance());
    settings.set(Property.TSERV_DATACACHE_SIZE, Long.toString(Math.max(cacheBytes, 1 << 20)));
    LruBlockCacheManager caches = new LruBlockCacheManager();
    caches.start(BlockCacheConfiguration.forTabletServer(settings));
    CacheProvider cache = new BasicCacheProvider(caches.getBlockCache(CacheType.INDEX),
        cacheBytes == 0 ? null : caches.getBlockCache(CacheType.DATA));

    try (RFile.Reader reader = new RFile.Reader(new CachableBuilder().fsPath(files, new Path(path))
        .conf(files.getConf()).cryptoService(NoCryptoServiceFactory.NONE).cacheProvider(cache))) {
      if (cacheBytes > 0) {
        // Accumulo indexes a cached block more finely the more often it is sought.
        readRows(reader, rows);
      }
      started = System.nanoTime();
      return reply(readRows(reader, rows));
    } finally {
      caches.stop();
    }
  }

  private static long readRows(RFile.Reader reader, List<String> rows) throws IOException {
    long digest = 0;
    for (String row : rows) {
      for (reader.seek(new Range(row), Set.of(), false); reader.hasTop(); reader.next()) {
        digest = fold(digest, reader.getTopKey(), reader.getTopValue());
      }
    }
    return digest;
  }

  private static long fold(long digest, Key key, Value value) {
    byte[] bytes = value.get();
    return digest * 31 + key.getLength() + bytes.length + (bytes.length == 0 ? 0 : bytes[0]);
  }

  private String reply(long digest) {
    return (System.nanoTime() - started) + " " + digest;
  }
}
