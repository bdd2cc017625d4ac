package stratal.hollow;

import com.netflix.hollow.api.consumer.HollowConsumer;
import com.netflix.hollow.api.consumer.fs.HollowFilesystemBlobRetriever;
import com.netflix.hollow.api.producer.HollowProducer;
import com.netflix.hollow.api.producer.fs.HollowFilesystemAnnouncer;
import com.netflix.hollow.api.producer.fs.HollowFilesystemPublisher;
import com.netflix.hollow.core.index.HollowPrimaryKeyIndex;
import com.netflix.hollow.core.read.engine.object.HollowObjectTypeReadState;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.logging.LogManager;

/**
 * Java's side of benchmarks/hollow. It takes the flights as CSV and the rows to look up, and answers
 * each request with nanoseconds and a result.
 */
public final class Benchmark {
  private final List<String[]> rows;
  private final Object[][] keys;
  private Path folder;
  private String type;
  private List<?> records;
  private HollowProducer producer;
  private HollowConsumer consumer;
  private HollowPrimaryKeyIndex index;
  private final List<Long> versions = new ArrayList<>();

  private Benchmark(Path flights, Path lookups) throws IOException {
    rows = Files.readAllLines(flights).stream().skip(1).map(line -> line.split(",")).toList();
    keys = Files.readAllLines(lookups).stream().map(row -> Flights.key(rows.get(Integer.parseInt(row)))).toArray(Object[][]::new);
  }

  public static void main(String[] arguments) throws IOException {
    LogManager.getLogManager().reset();
    Benchmark benchmark = new Benchmark(Path.of(arguments[0]), Path.of(arguments[1]));
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String request = requests.readLine(); request != null; request = requests.readLine()) {
      LongSupplier work = benchmark.prepare(request.split(" ", 3));
      long start = System.nanoTime();
      long result = work.getAsLong();
      System.out.println((System.nanoTime() - start) + " " + result);
    }
  }

  /** Does what is not timed, and returns what is. */
  private LongSupplier prepare(String[] request) {
    switch (request[0]) {
      case "first":
        type = request[1];
        folder = Path.of(request[2]);
        versions.clear();
        producer = builder().build();
        return fullCycle(0);
      case "full":
        return fullCycle(1);
      case "incremental":
        return incrementalCycles();
      case "load":
        consumer = HollowConsumer.withBlobRetriever(new HollowFilesystemBlobRetriever(folder)).build();
        return () -> refresh(0);
      case "delta":
        return () -> refresh(1);
      case "index":
        return () -> {
          index = new HollowPrimaryKeyIndex(consumer.getStateEngine(), type);
          return count();
        };
      case "lookup":
        return this::lookUp;
      case "scan":
        return this::scan;
      case "memory":
        return () -> consumer.getStateEngine().calcApproxDataSize() + index.approxHeapFootprintInBytes();
      default:
        throw new IllegalArgumentException(request[0]);
    }
  }

  private HollowProducer.Builder<?> builder() {
    return HollowProducer.withPublisher(new HollowFilesystemPublisher(folder)).withAnnouncer(new HollowFilesystemAnnouncer(folder));
  }

  private LongSupplier fullCycle(int revision) {
    records = Flights.records(type, rows, revision);
    System.gc();
    return () -> {
      // One thread for each core adds its share.
      versions.add(producer.runCycle(state -> records.parallelStream().forEach(state::add)));
      return records.size();
    };
  }

  private LongSupplier incrementalCycles() {
    HollowProducer.Incremental incremental = builder().buildIncremental();
    incremental.initializeDataModel(records.get(0).getClass());
    incremental.restore(versions.get(1), new HollowFilesystemBlobRetriever(folder));
    producer = null;
    // The first after a restore builds what later ones reuse.
    List<?> first = Flights.changed(type, rows, 2);
    incremental.runIncrementalCycle(state -> first.forEach(state::addOrModify));
    List<?> changed = Flights.changed(type, rows, 3);
    System.gc();
    return () -> {
      incremental.runIncrementalCycle(state -> changed.forEach(state::addOrModify));
      return changed.size();
    };
  }

  private long refresh(int version) {
    consumer.triggerRefreshTo(versions.get(version));
    return count();
  }

  private long count() {
    return consumer.getStateEngine().getTypeState(type).getPopulatedOrdinals().cardinality();
  }

  private HollowObjectTypeReadState flights() {
    return (HollowObjectTypeReadState) consumer.getStateEngine().getTypeState("Flight");
  }

  private long lookUp() {
    HollowObjectTypeReadState flights = flights();
    int distance = flights.getSchema().getPosition("distance");
    long sum = 0;
    for (Object[] key : keys) {
      sum += flights.readInt(index.getMatchingOrdinal(key[0], key[1], key[2]), distance);
    }
    return sum;
  }

  private long scan() {
    HollowObjectTypeReadState flights = flights();
    int distance = flights.getSchema().getPosition("distance");
    BitSet populated = flights.getPopulatedOrdinals();
    long sum = 0;
    for (int ordinal = populated.nextSetBit(0); ordinal >= 0; ordinal = populated.nextSetBit(ordinal + 1)) {
      sum += flights.readInt(ordinal, distance);
    }
    return sum;
  }
}
