package stratal.hollow;

import com.netflix.hollow.core.write.objectmapper.HollowInline;
import com.netflix.hollow.core.write.objectmapper.HollowPrimaryKey;
import com.netflix.hollow.core.write.objectmapper.HollowTypeName;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;

/** The data model of tests/hollow/movies.rs as classes, and random data for it. */
final class Movies {
  enum Genre {
    DRAMA,
    SCIENCE_FICTION
  }

  @HollowPrimaryKey(fields = "id")
  static final class Actor {
    int id;
    String name;
  }

  @HollowPrimaryKey(fields = {"id", "title"})
  static final class Movie {
    long id;
    String title;
    Integer releaseYear;
    @HollowInline String note;

    @HollowTypeName(name = "Country")
    String country;

    double score;
    float ratio;
    boolean colour;
    byte[] poster;
    Date released;
    Genre genre;
    List<Actor> cast;
    Set<Actor> stars;
    Set<String> tags;
    Map<String, Integer> votes = new HashMap<>();
    Set<List<Long>> grids;
  }

  private static final String[] LETTERS = {"a", "b", "\"", "\0", "é", "語", "😀"};

  private final Random random;

  private Movies(long seed) {
    random = new Random(seed);
  }

  static Movie movie(long id, long revision) {
    return new Movies(id * 7_919_000 + revision * 104_729).movie(id);
  }

  private Movie movie(long id) {
    Movie movie = new Movie();
    movie.id = id;
    movie.title = "movie " + id;
    movie.releaseYear = maybe(() -> 1900 + random.nextInt(130));
    movie.note = maybe(this::text);
    movie.country = text();
    movie.score = random.nextInt() / 8.0;
    movie.ratio = random.nextInt(1000) / 4f;
    movie.colour = random.nextBoolean();
    movie.poster = maybe(() -> new byte[] {(byte) random.nextInt(), 0});
    movie.released = new Date(random.nextLong() >> 23);
    movie.genre = Genre.values()[random.nextInt(2)];
    movie.cast = several(() -> actor(actorId()));
    movie.stars = new HashSet<>();
    new HashSet<>(several(this::actorId)).forEach(actorId -> movie.stars.add(actor(actorId)));
    movie.tags = new HashSet<>(several(this::text));
    several(this::text).forEach(voter -> movie.votes.put(voter, random.nextInt() >> 1));
    movie.grids = new HashSet<>(several(() -> several(() -> random.nextLong() >> random.nextInt(1, 64))));
    return movie;
  }

  private int actorId() {
    return random.nextInt(-50, 50);
  }

  private static Actor actor(int id) {
    Actor actor = new Actor();
    actor.id = id;
    actor.name = "actor " + id;
    return actor;
  }

  private String text() {
    return String.join("", several(() -> LETTERS[random.nextInt(LETTERS.length)]));
  }

  private <T> T maybe(Supplier<T> value) {
    return random.nextBoolean() ? value.get() : null;
  }

  private <T> List<T> several(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    for (int left = random.nextInt(random.nextInt(10) == 0 ? 30 : 4); left > 0; left--) {
      items.add(item.get());
    }
    return items;
  }
}
