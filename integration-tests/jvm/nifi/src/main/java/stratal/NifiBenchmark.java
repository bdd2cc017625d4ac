package stratal;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.nifi.wali.SequentialAccessWriteAheadLog;
import org.wali.SingletonSerDeFactory;
import org.wali.WriteAheadRepository;

/**
 * NiFi's side of the repository rows. Its argument is the file of record bodies.
 *
 * <p>A request is {@code WRITERS BATCHES BATCH_RECORDS FORCE DIR}: fill a new repository, then
 * reopen it. The reply is the nanoseconds of each step, and the count and digest of what came back.
 */
public final class NifiBenchmark {
  private final byte[] bodies;

  private NifiBenchmark(byte[] bodies) {
    this.bodies = bodies;
  }

  public static void main(String[] args) throws Exception {
    NifiBenchmark benchmark = new NifiBenchmark(Files.readAllBytes(Path.of(args[0])));
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      String[] words = line.split(" ", 5);
      File dir = new File(words[4]);
      long updateNanos =
          benchmark.fill(
              dir,
              Integer.parseInt(words[0]),
              Integer.parseInt(words[1]),
              Integer.parseInt(words[2]),
              Boolean.parseBoolean(words[3]));
      System.gc();
      String recovered = recover(dir);
      // Before the reply, so that no collection runs in the other side's turn.
      System.gc();
      System.out.println(updateNanos + " " + recovered);
    }
  }

  private static WriteAheadRepository<Item> open(File dir) throws IOException {
    return new SequentialAccessWriteAheadLog<>(dir, new SingletonSerDeFactory<>(new Item.Codec()));
  }

  private long fill(File dir, int writers, int batches, int batchRecords, boolean force)
      throws Exception {
    WriteAheadRepository<Item> repository = open(dir);
    repository.recoverRecords();
    List<Callable<Void>> tasks = new ArrayList<>();
    for (int writer = 0; writer < writers; writer++) {
      long firstId = 1 + (long) writer * batches * batchRecords;
      tasks.add(
          () -> {
            for (long batch = 0; batch < batches; batch++) {
              repository.update(items(firstId + batch * batchRecords, batchRecords), force);
            }
            return null;
          });
    }
    ExecutorService threads = Executors.newFixedThreadPool(writers);
    try {
      long start = System.nanoTime();
      for (Future<Void> task : threads.invokeAll(tasks)) {
        task.get();
      }
      return System.nanoTime() - start;
    } finally {
      threads.shutdown();
      repository.shutdown();
    }
  }

  private List<Item> items(long firstId, int count) {
    List<Item> items = new ArrayList<>(count);
    for (long id = firstId; id < firstId + count; id++) {
      int offset = (int) (id % (bodies.length / Item.BODY_BYTES)) * Item.BODY_BYTES;
      items.add(new Item(id, Arrays.copyOfRange(bodies, offset, offset + Item.BODY_BYTES)));
    }
    return items;
  }

  private static String recover(File dir) throws IOException {
    long start = System.nanoTime();
    WriteAheadRepository<Item> repository = open(dir);
    Collection<Item> items = repository.recoverRecords();
    long nanos = System.nanoTime() - start;

    long digest = 0;
    for (Item item : items) {
      digest += item.id() * Byte.toUnsignedInt(item.body()[Item.BODY_BYTES - 1]);
    }
    repository.shutdown();
    return nanos + " " + items.size() + " " + digest;
  }
}
