// Lucene's side of the search benchmarks. It runs from this source file.
//
//   index CORPUS FOLDER positions|frequencies
//   search FOLDER     reads lines of:  time|answer TAB kind TAB limit TAB query TAB query ...
//                     and answers each with one line, that has a field for every query

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.MMapDirectory;

public class Lucene {
  static final String FIELD = "text";
  static final QueryParser PARSER = new QueryParser(FIELD, new WhitespaceAnalyzer());

  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("index")) {
      index(Path.of(arguments[1]), Path.of(arguments[2]), arguments[3].equals("positions"));
    } else {
      serve(Path.of(arguments[1]));
    }
  }

  static void index(Path corpus, Path folder, boolean positions) throws Exception {
    var config = new IndexWriterConfig(new WhitespaceAnalyzer());
    // This policy merges only neighbours, so a document's number stays its line number.
    config.setRAMBufferSizeMB(1024).setUseCompoundFile(false).setMergePolicy(new LogDocMergePolicy());
    var type = new FieldType(TextField.TYPE_NOT_STORED);
    if (!positions) {
      type.setIndexOptions(IndexOptions.DOCS_AND_FREQS);
    }
    var field = new Field(FIELD, "", type);
    var document = new Document();
    document.add(field);
    try (var writer = new IndexWriter(new MMapDirectory(folder), config);
        var lines = Files.newBufferedReader(corpus)) {
      for (String line; (line = lines.readLine()) != null; ) {
        field.setStringValue(line);
        writer.addDocument(document);
      }
      writer.forceMerge(1);
    }
  }

  static void serve(Path folder) throws Exception {
    var searcher = new IndexSearcher(DirectoryReader.open(new MMapDirectory(folder)));
    searcher.setQueryCache(null);
    var requests = new BufferedReader(new InputStreamReader(System.in));
    for (String request; (request = requests.readLine()) != null; ) {
      String[] fields = request.split("\t");
      int limit = Integer.parseInt(fields[2]);
      var reply = new StringJoiner("\t");
      for (int at = 3; at < fields.length; at++) {
        long start = System.nanoTime();
        var top = new TopScoreDocCollectorManager(limit, null, limit);
        ScoreDoc[] hits = searcher.search(parse(fields[1], fields[at]), top).scoreDocs;
        long nanoseconds = System.nanoTime() - start;
        reply.add(fields[0].equals("time") ? Long.toString(nanoseconds) : describe(hits));
      }
      System.out.println(reply);
    }
  }

  static Query parse(String kind, String query) throws Exception {
    if (kind.equals("mixed")) {
      return PARSER.parse(query);
    }
    String[] words = query.split(" ");
    if (words.length == 1) {
      return new TermQuery(new Term(FIELD, words[0]));
    }
    if (kind.equals("phrase")) {
      return new PhraseQuery(FIELD, words);
    }
    var occur = kind.equals("all") ? BooleanClause.Occur.MUST : BooleanClause.Occur.SHOULD;
    var builder = new BooleanQuery.Builder();
    for (String word : words) {
      builder.add(new TermQuery(new Term(FIELD, word)), occur);
    }
    return builder.build();
  }

  static String describe(ScoreDoc[] hits) {
    var list = new StringJoiner(",", "[", "]");
    for (ScoreDoc hit : hits) {
      list.add("[" + hit.doc + "," + hit.score + "]");
    }
    return list.toString();
  }
}
