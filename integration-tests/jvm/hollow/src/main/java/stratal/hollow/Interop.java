package stratal.hollow;

import com.netflix.hollow.api.consumer.HollowConsumer;
import com.netflix.hollow.api.consumer.fs.HollowFilesystemBlobRetriever;
import com.netflix.hollow.api.producer.HollowProducer;
import com.netflix.hollow.api.producer.fs.HollowFilesystemAnnouncer;
import com.netflix.hollow.api.producer.fs.HollowFilesystemPublisher;
import com.netflix.hollow.core.index.HollowPrimaryKeyIndex;
import com.netflix.hollow.core.read.engine.HollowReadStateEngine;
import com.netflix.hollow.core.read.engine.HollowTypeReadState;
import com.netflix.hollow.core.read.engine.map.HollowMapTypeReadState;
import com.netflix.hollow.core.read.engine.set.HollowSetTypeReadState;
import com.netflix.hollow.core.schema.HollowSchemaParser;
import com.netflix.hollow.core.write.HollowWriteStateEngine;
import com.netflix.hollow.core.write.objectmapper.HollowObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.LogManager;

/**
 * Java's side of tests/hollow/java.rs.
 *
 * <pre>
 * follow FOLDER [PART]...                  dumps each version both ways; prints how many lookups held
 * produce FOLDER SEED SHARD_BYTES RESHARD  adds versions, after restoring the announced one
 * derive FOLDER                            prints the schemas of the class model
 * parse FILE                               prints the schemas in a text
 * </pre>
 */
public final class Interop {
  private static final long FIRST = 1000;

  private Interop() {}

  public static void main(String[] arguments) throws IOException {
    LogManager.getLogManager().reset();
    Path path = Path.of(arguments[1]);
    switch (arguments[0]) {
      case "follow" -> follow(path, Set.copyOf(List.of(arguments).subList(2, arguments.length)));
      case "produce" -> produce(path, Long.parseLong(arguments[2]), Long.parseLong(arguments[3]), Boolean.parseBoolean(arguments[4]));
      case "derive" -> {
        HollowWriteStateEngine state = new HollowWriteStateEngine();
        new HollowObjectMapper(state).initializeTypeState(Movies.Movie.class);
        state.getSchemas().forEach(System.out::println);
      }
      case "parse" -> HollowSchemaParser.parseCollectionOfSchemas(Files.readString(path)).forEach(System.out::println);
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  private static long announced(Path folder) throws IOException {
    Path file = folder.resolve(HollowFilesystemAnnouncer.ANNOUNCEMENT_FILENAME);
    return Files.exists(file) ? Long.parseLong(Files.readString(file)) : FIRST - 1;
  }

  private static void produce(Path folder, long seed, long shardBytes, boolean reshard) throws IOException {
    AtomicLong version = new AtomicLong(announced(folder));
    HollowProducer producer =
        HollowProducer.withPublisher(new HollowFilesystemPublisher(folder))
            .withAnnouncer(new HollowFilesystemAnnouncer(folder))
            .withVersionMinter(version::incrementAndGet)
            .withTargetMaxTypeShardSize(shardBytes)
            .withTypeResharding(reshard)
            .build();
    producer.initializeDataModel(Movies.Movie.class);
    if (version.get() >= FIRST) {
      producer.restore(version.get(), new HollowFilesystemBlobRetriever(folder));
    }
    Random random = new Random(seed);
    for (int size : new int[] {100, 250, 240, 30, 35, 120}) {
      producer.runCycle(
          state -> {
            for (int id = size / 3; id < size / 3 + size; id++) {
              state.add(Movies.movie(id, random.nextInt(10) == 0 ? random.nextInt(100) : 0));
            }
          });
    }
  }

  private static void follow(Path folder, Set<String> parts) throws IOException {
    HollowConsumer consumer =
        HollowConsumer.withBlobRetriever(new HollowFilesystemBlobRetriever(folder, parts))
            .withDoubleSnapshotConfig(
                new HollowConsumer.DoubleSnapshotConfig() {
                  @Override
                  public boolean allowDoubleSnapshot() {
                    return false;
                  }

                  @Override
                  public int maxDeltasBeforeDoubleSnapshot() {
                    return Integer.MAX_VALUE;
                  }
                })
            .build();
    long last = announced(folder);
    long lookups = 0;
    for (long version = FIRST; version <= last; version++) {
      lookups += lookUpEverything(dump(consumer, version, folder.resolve("forwards-" + version + ".jsonl")));
    }
    for (long version = last; version >= FIRST; version--) {
      lookUpEverything(dump(consumer, version, folder.resolve("backwards-" + version + ".jsonl")));
    }
    System.out.println(lookups);
  }

  private static HollowReadStateEngine dump(HollowConsumer consumer, long version, Path file) throws IOException {
    consumer.triggerRefreshTo(version);
    expect(version, consumer.getCurrentVersionId());
    Files.writeString(file, Dump.of(consumer.getStateEngine()));
    return consumer.getStateEngine();
  }

  /** Finds each movie by its key, and each element of a set or map by its hash key. */
  private static long lookUpEverything(HollowReadStateEngine state) {
    long lookups = 0;
    HollowPrimaryKeyIndex movies = new HollowPrimaryKeyIndex(state, "Movie");
    for (HollowTypeReadState type : state.getTypeStates()) {
      for (int ordinal : type.getPopulatedOrdinals().stream().toArray()) {
        if (type instanceof HollowSetTypeReadState set) {
          for (int element : Dump.elements(set.ordinalIterator(ordinal))) {
            if (set.getSchema().getHashKey() == null) {
              expect(element, set.contains(ordinal, element) ? element : -1);
            } else {
              expect(element, set.findElement(ordinal, set.getKeyDeriver().getRecordKey(element)));
            }
            lookups++;
          }
        } else if (type instanceof HollowMapTypeReadState map) {
          for (var entry : Dump.entries(map.ordinalIterator(ordinal)).entrySet()) {
            expect(entry.getValue(), map.findValue(ordinal, map.getKeyDeriver().getRecordKey(entry.getKey())));
            lookups++;
          }
        } else if (type.getSchema().getName().equals("Movie")) {
          expect(ordinal, movies.getMatchingOrdinal(movies.getRecordKey(ordinal)));
          lookups++;
        }
      }
    }
    return lookups;
  }

  private static void expect(long expected, long found) {
    if (expected != found) {
      throw new AssertionError("expected " + expected + " and found " + found);
    }
  }
}
